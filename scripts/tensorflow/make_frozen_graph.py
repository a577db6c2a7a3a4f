"""Writes tests/fixtures/graphs/embedding_classifier.*: a frozen graph and what TensorFlow computes."""

import json
import pathlib

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format

STEM = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/graphs/embedding_classifier"
FEEDS = {"ids:0": [2, 0, 5]}
FETCHES = ["logits:0", "probabilities:0"]


def build_model():
    random = np.random.default_rng(0)

    def weights(name, *shape):
        return tf.Variable(random.normal(size=shape).astype(np.float32), name=name)

    ids = tf.placeholder(tf.int32, [None], name="ids")
    embedded = tf.raw_ops.Gather(params=weights("table", 6, 4), indices=ids, name="embedded")
    hidden = tf.nn.bias_add(tf.matmul(embedded, weights("w1", 4, 5)), weights("b1", 5))
    scores = tf.matmul(tf.nn.relu(hidden), weights("w2", 5, 3))
    logits = tf.nn.bias_add(scores, weights("b2", 3), name="logits")
    tf.nn.softmax(logits, name="probabilities")


def main():
    tf.disable_v2_behavior()
    build_model()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        frozen = tf.graph_util.convert_variables_to_constants(
            session, session.graph_def, ["probabilities"]
        )
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(frozen, name="")
        outputs = {name: session.run(name, FEEDS).tolist() for name in FETCHES}

    STEM.parent.mkdir(parents=True, exist_ok=True)
    STEM.with_suffix(".pb").write_bytes(frozen.SerializeToString(deterministic=True))
    STEM.with_suffix(".pbtxt").write_text(text_format.MessageToString(frozen))
    STEM.with_suffix(".json").write_text(json.dumps({"feeds": FEEDS, "outputs": outputs}) + "\n")


if __name__ == "__main__":
    main()
