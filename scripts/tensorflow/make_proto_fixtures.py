"""Writes tests/fixtures/protos/: messages that TensorFlow 2.19 encoded, and how it prints them."""

import pathlib

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import tensor_pb2
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2

FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "protos"


def write(name, message):
    (FOLDER / f"{name}.pb").write_bytes(message.SerializeToString(deterministic=True))
    # Not str(message), whose style depends on which protobuf backend Python has loaded.
    (FOLDER / f"{name}.pbtxt").write_text(text_format.MessageToString(message), encoding="utf-8")


def edge_values():
    """A TensorProto that is no valid tensor, but has the hard cases of every scalar type."""
    random = np.random.default_rng(0)
    special = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1.5, 0.1, 1 / 3, 1e-4, 1e-5, 1e15, 1e16]
    ties = [2097152.25, 2097152.75, 1048576.125, -4194303.25]
    float32_limits = [1e-45, 1.17549435e-38, 3.4028234e38, 16777216]
    any_floats = random.integers(0, 0x7F800000, 100, dtype=np.uint32).view(np.float32)
    any_doubles = random.integers(0, 0x7FF << 52, 20, dtype=np.uint64).view(np.float64)
    return tensor_pb2.TensorProto(
        dtype=77,
        tensor_content=bytes(range(256)),
        float_val=special + ties + float32_limits + any_floats.tolist(),
        double_val=special + [5e-324, 1.7976931348623157e308, 1e21] + any_doubles.tolist(),
        int_val=[0, -(2**31), 2**31 - 1],
        string_val=[b"", b"\xff\xfe", "\ufeffé".encode(), b"\x011"],
        int64_val=[-(2**63), 2**63 - 1],
        bool_val=[True, False],
        half_val=[15360],
        resource_handle_val=[{"name": "é😀 '\"\\\n\r\t\x01\x7f", "hash_code": 2**64 - 1}],
        uint32_val=[2**32 - 1],
    )


def saved_model():
    """A graph with a function library, a signature, and an asset packed in an Any."""

    @tf.function(input_signature=[tf.TensorSpec([None, 2]), tf.TensorSpec(None)], autograph=False)
    def scale(x, factor):
        return tf.nn.leaky_relu(x * factor)

    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 2], name="x")
        outputs = {"y": scale(x, 2.0), "9": x, "10": x}
        signature = tf.compat.v1.saved_model.predict_signature_def({"x": x}, outputs)

    model = saved_model_pb2.SavedModel(saved_model_schema_version=1)
    meta_graph = model.meta_graphs.add(graph_def=graph.as_graph_def())
    meta_graph.meta_info_def.tags.append("serve")
    meta_graph.signature_def["serving_default"].CopyFrom(signature)
    asset = meta_graph_pb2.AssetFileDef(tensor_info={"name": "path:0"}, filename="words.txt")
    meta_graph.collection_def["saved_model_assets"].any_list.value.add().Pack(asset)
    return model


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    write("edge_values", edge_values())
    write("saved_model", saved_model())


if __name__ == "__main__":
    main()
