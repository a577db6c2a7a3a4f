"""Reads a JSON list of jobs for TensorFlow, and writes their answers."""

import base64
import json
import sys
import traceback

import numpy as np
import tensorflow as tf
from google.protobuf import text_format

v1 = tf.compat.v1


def encode(value):
    def text(data):
        return base64.b64encode(data).decode()

    array = tf.make_ndarray(tf.make_tensor_proto(value))
    dtype = tf.as_dtype(array.dtype)
    data = [text(each) for each in array.flat] if dtype == tf.string else text(array.tobytes())
    return {"dtype": dtype.name, "shape": list(array.shape), "data": data}


def decode(dtype, shape, data):
    if dtype == "string":
        return np.array([base64.b64decode(each) for each in data], object).reshape(shape)
    return np.frombuffer(base64.b64decode(data), tf.as_dtype(dtype).as_numpy_dtype).reshape(shape)


def encode_all(values):
    return {name: encode(value) for name, value in values.items()}


def decode_all(values):
    return {name: decode(**value) for name, value in values.items()}


def as_tensors(feeds):
    return {key: tf.constant(value) for key, value in decode_all(feeds).items()}


def run_graph(graph_def, fetches, feeds):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return [encode(value) for value in session.run(fetches, feeds)]


def import_graph(binary, text, fetches, feeds):
    graph_def = v1.GraphDef.FromString(base64.b64decode(binary))
    return {
        "fromBinary": run_graph(graph_def, fetches, feeds),
        "fromText": run_graph(text_format.Parse(text, v1.GraphDef()), fetches, feeds),
        "printed": text_format.MessageToString(graph_def),
    }


def run_frozen(binary, fetches, feeds):
    graph_def = v1.GraphDef.FromString(base64.b64decode(binary))
    return dict(zip(fetches, run_graph(graph_def, list(fetches.values()), decode_all(feeds))))


def run_in_session(path, signature, feeds, outputs=None):
    """Loads as TensorFlow Serving does. Keys that the signature lacks are tensors' names."""
    with tf.Graph().as_default(), v1.Session() as session:
        declared = v1.saved_model.load(session, ["serve"], path).signature_def[signature]

        def name(key, side):
            return side[key].name if key in side else key

        fetches = {key: name(key, declared.outputs) for key in outputs or declared.outputs}
        fed = {name(key, declared.inputs): value for key, value in decode_all(feeds).items()}
        return encode_all(session.run(fetches, fed))


def run_as_object(path, signature, feeds):
    model = tf.saved_model.load(path)
    return encode_all(model.signatures[signature](**as_tensors(feeds)))


def fine_tune(path, feeds, target, learning_rate, steps):
    model = tf.saved_model.load(path)
    predict = model.signatures["serving_default"]
    inputs, variables = as_tensors(feeds), predict.trainable_variables
    losses = []
    for _ in range(steps):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(predict(**inputs)["output_0"] - decode(**target)))
        for variable, gradient in zip(variables, tape.gradient(loss, variables)):
            if gradient is not None:
                variable.assign_sub(learning_rate * tf.convert_to_tensor(gradient))
        losses.append(float(loss))
    return losses


def read_checkpoint(path):
    reader = tf.train.load_checkpoint(path)
    return encode_all({key: reader.get_tensor(key) for key in reader.get_variable_to_dtype_map()})


def write_checkpoint(prefix, tensors):
    variables = {key: tf.Variable(value) for key, value in decode_all(tensors).items()}
    return tf.train.Checkpoint(**variables).write(prefix)


def manage_checkpoints(folder):
    """Adds a checkpoint to a folder. Gives the latest from before, and then all that are kept."""
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(w=tf.Variable(7.0)), folder, 5, None, "é")
    latest = manager.latest_checkpoint
    manager.save()
    return [latest, *manager.checkpoints]


def answer(kind, args):
    try:
        return {"value": globals()[kind](**args)}
    except Exception:
        return {"error": traceback.format_exc()}


if __name__ == "__main__":
    json.dump([answer(**job) for job in json.load(sys.stdin)], sys.stdout)
