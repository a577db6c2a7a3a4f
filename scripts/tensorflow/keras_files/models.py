"""Each is given Keras 2 or 3, and returns a model and an input. Weights of one shape abound, so
that only their names or their order can tell them apart."""

import importlib

import numpy as np
import tensorflow as tf

from models.recording import real


def stack(keras, *layers, shape=(3,), name=None):
    return keras.Sequential([keras.Input(shape), *layers], name=name)


def perceptron(keras):
    dense = keras.layers.Dense
    return stack(keras, dense(3, "tanh"), dense(3, "tanh"), dense(3), dense(2)), real(2, 3)


def partly_frozen(keras):
    dense = keras.layers.Dense
    layers = [dense(3, trainable=False), keras.layers.BatchNormalization(), dense(3, "tanh")]
    return stack(keras, stack(keras, *layers, dense(3), name="base"), dense(3)), real(2, 3)


def shared_by_models(keras):
    dense = keras.layers.Dense
    shared = dense(3, "tanh", name="shared")
    left = stack(keras, shared, dense(3), name="left")
    right = stack(keras, dense(3), shared, dense(3), name="right")
    x = keras.Input((3,))
    return keras.Model(x, dense(3)(shared(right(left(x))))), real(2, 3)


def same_names(keras):
    parts = [
        stack(keras, keras.layers.Dense(3, "tanh", name="dense"), name=name) for name in ["z", "a"]
    ]
    return stack(keras, *parts), real(2, 3)


def tangled(keras):
    a, b, c, d, e = [keras.layers.Dense(3, "tanh", name=name) for name in "abcde"]
    x = keras.Input((3,), name="x")
    deep = a(b(a(c(x))))
    joined = keras.layers.Add(name="add")([d(x), deep])
    return keras.Model(x, [e(x), joined, b(joined)]), real(2, 3)


def deferred(keras):
    model = keras.Sequential([keras.layers.Dense(3, "tanh"), keras.layers.Dense(2)])
    model(np.zeros((5, 3), np.float32))
    return model, real(2, 3)


def odd_names(keras):
    names = ["größe", "層 1", "constructor", "NaN"]
    return stack(keras, *[keras.layers.Dense(3, name=name) for name in names]), real(2, 3)


def slashes(keras):
    names = ["block/one", "block/two", "block"]
    return stack(keras, *[keras.layers.Dense(3, name=name) for name in names]), real(2, 3)


def infinite(keras):
    layers = [keras.layers.Dense(3, name="Infinity"), keras.layers.ReLU(max_value=float("inf"))]
    return stack(keras, *layers, keras.layers.Masking(float("nan"))), real(2, 3)


def bfloat16(keras):
    embedding = keras.layers.Embedding(4, 3, dtype="bfloat16")
    layers = [keras.Input((2,), dtype="int32"), embedding, keras.layers.Dense(2)]
    return keras.Sequential(layers), np.int32([[0, 3], [2, 1]])


def recurrent(keras):
    layers = keras.layers
    x = keras.Input((4, 2))
    both = layers.Bidirectional(layers.GRU(2, return_sequences=True), merge_mode="sum")(x)
    cells = layers.RNN([layers.SimpleRNNCell(2), layers.SimpleRNNCell(2)], return_sequences=True)
    attended = layers.MultiHeadAttention(1, 2)(cells(both), both)
    return keras.Model(x, layers.TimeDistributed(layers.Dense(2))(attended)), real(2, 4, 2)


def convolutional(keras):
    layers = keras.layers
    front = [layers.Conv2D(5, (3, 2), activation="tanh"), layers.MaxPooling2D(), layers.Flatten()]
    return stack(keras, *front, layers.Dense(3), shape=(6, 5, 3)), real(2, 6, 5, 3)


def words(keras):
    layers = keras.layers
    gates = {"recurrent_activation": "hard_sigmoid"}
    steps = [
        layers.Embedding(5, 2),
        layers.Conv1D(2, 2),
        layers.LSTM(2, return_sequences=True, **gates),
        layers.GRU(2, reset_after=False, **gates),
    ]
    return keras.Sequential([keras.Input((4,), dtype="int32"), *steps]), np.int32([[1, 4, 0, 2]])


def vocabulary(keras):
    lookup = keras.layers.StringLookup()
    lookup.adapt(["b", "a", "b", "c", "b", "a"])
    return keras.Sequential([keras.Input((3,), dtype="string"), lookup]), [["a", "x", "c"]]


def application_parts(keras):
    convnext, inception = (
        importlib.import_module(f"{keras.__name__}.src.applications.{name}")
        for name in ("convnext", "inception_resnet_v2")
    )
    x = keras.Input((3,))
    scaled = convnext.LayerScale(1e-6, 3)(x)
    dropped = convnext.StochasticDepth(0.5, name="depth")(scaled)
    return keras.Model(x, inception.CustomScaleLayer(0.17)([x, dropped])), real(2, 3)


def added_loss(keras):
    x = keras.Input((3,))
    model = keras.Model(x, keras.layers.Dense(2)(x))
    penalty = tf.reduce_mean(tf.square(keras.layers.Dense(1, name="critic")(model.output)))
    model.add_loss(penalty)
    model.add_metric(penalty, name="penalty")
    return model, real(2, 3)


def built_by_a_batch(keras):
    model = keras.Sequential([keras.layers.Dense(2)])
    model(real(4, 3))
    return model, real(2, 3)
