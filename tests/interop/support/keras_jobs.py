"""Reads a JSON list of jobs for Keras 3, and writes their answers."""

import json
import sys
import traceback
import warnings

import keras
import tensorflow as tf
from answer_jobs import decode, encode

# Keras only warns of weights and optimizer state that it passes over.
warnings.filterwarnings("error", message="Skipping")


class Scale(keras.layers.Layer):
    def __init__(self, offset, **kwargs):
        super().__init__(**kwargs)
        self.offset = offset

    def build(self, shape):
        self.factor = self.add_weight(shape=shape[-1:])

    def call(self, x):
        return x * self.factor + self.offset


def load(path):
    return keras.saving.load_model(path, custom_objects={"Scale": Scale})


def arrange(model, inputs):
    tensors = [tf.constant(decode(**each)) for each in inputs]
    if len(tensors) == 1:
        return tensors[0]
    first = model.layers[0] if isinstance(model, keras.Sequential) else model
    return keras.tree.pack_sequence_as(first.input, tensors)


def predict(path, inputs):
    model = load(path)
    outputs = model(arrange(model, inputs), training=False)
    return {
        "outputs": [encode(each) for each in keras.tree.flatten(outputs)],
        "numTrainable": len(model.trainable_weights),
    }


def go_on_training(path, x, y, epochs):
    """The loss of each further step on the one batch, as the file has the model compiled."""
    x, y = decode(**x), decode(**y)
    fitted = load(path).fit(x, y, batch_size=len(x), epochs=epochs, shuffle=False, verbose=0)
    return fitted.history["loss"]


def serve(path, inputs, calls):
    """Calls a SavedModel so many times, and gives what each call did."""
    loaded = tf.saved_model.load(path)
    feeds = {key: tf.constant(decode(**each)) for key, each in inputs.items()}
    results = [loaded.signatures["serving_default"](**feeds) for _ in range(calls)]
    return [{key: encode(value) for key, value in each.items()} for each in results]


def answer(kind, args):
    try:
        return {"value": globals()[kind](**args)}
    except Exception:
        return {"error": traceback.format_exc()}


if __name__ == "__main__":
    json.dump([answer(**job) for job in json.load(sys.stdin)], sys.stdout)
