"""Imports and runs GraphDefs in TensorFlow. Reads a JSON list of jobs, and writes their results."""

import base64
import json
import sys

import tensorflow.compat.v1 as tf
from google.protobuf import text_format


def encode(value):
    def text(data):
        return base64.b64encode(data).decode()

    tensor = tf.make_ndarray(tf.make_tensor_proto(value))
    dtype = tf.as_dtype(tensor.dtype)
    content = [text(each) for each in tensor.flat] if dtype == tf.string else text(tensor.tobytes())
    return {"dtype": dtype.name, "shape": list(tensor.shape), "bytes": content}


def run(graph_def, job):
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return [encode(value) for value in session.run(job["fetches"], job["feeds"])]


def answer(job):
    binary = tf.GraphDef.FromString(base64.b64decode(job["binary"]))
    text = text_format.Parse(job["text"], tf.GraphDef())
    return {
        "fromBinary": run(binary, job),
        "fromText": run(text, job),
        "printed": text_format.MessageToString(binary),
    }


if __name__ == "__main__":
    json.dump([answer(job) for job in json.load(sys.stdin)], sys.stdout)
