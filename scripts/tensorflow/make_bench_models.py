"""Exports a Keras model with seeded random weights for the benchmarks.

Usage: make_bench_models.py mobilenet_v2|encoder FOLDER

Writes Keras's own SavedModel and .keras file, a .tflite file, one input with Keras's output for it,
and layers.json with weights.bin: the model with its batch normalization folded, from which the
benchmark writes the ONNX form and TensorFlow.js's graph model. MobileNetV2 is also written as
TensorFlow.js's layers model.
"""

import json
import pathlib
import sys
import tempfile

import keras
import numpy as np
import tensorflow as tf
from keras import layers

RANDOM = np.random.default_rng(0)


def mobilenet_v2():
    model = keras.applications.MobileNetV2(weights=None, classifier_activation=None)
    # With the statistics of real activations, the signal neither dies out nor saturates.
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(RANDOM.uniform(-1, 1, (4, 224, 224, 3)).astype(np.float32), training=True)
    return model


def encoder(length=128, width=256, heads=4, depth=4):
    x = tokens = keras.Input((length, width))
    for _ in range(depth):
        x = layers.Add()([x, layers.MultiHeadAttention(heads, width // heads)(x, x)])
        x = layers.LayerNormalization()(x)
        hidden = layers.Dense(4 * width, activation="gelu")(x)
        x = layers.LayerNormalization()(layers.Add()([x, layers.Dense(width)(hidden)]))
    return keras.Model(tokens, x)


def randomize_vectors(model):
    """Converters would drop the zeros and ones that biases and scales start as."""
    for weight in model.trainable_weights:
        if weight.name in ("bias", "beta", "gamma"):
            weight.assign_add(RANDOM.normal(0, 0.1, weight.shape).astype(np.float32))


class LayerList:
    """Steps that each name their inputs by number, from 0 for the model's input."""

    def __init__(self, model):
        self.steps = []
        self.weights = bytearray()
        self.numbers = {id(model.input): 0}
        for layer in model.layers[1:]:
            inputs = layer.input if isinstance(layer.input, list) else [layer.input]
            self.numbers[id(layer.output)] = self.add(layer, [self.numbers[id(x)] for x in inputs])

    def step(self, op, inputs, **fields):
        self.steps.append({"op": op, "inputs": inputs, **fields})
        return len(self.steps)

    def dense(self, x, kernel, bias, activation=None):
        kernel = kernel.reshape(-1, bias.size)
        return self.step("dense", [x], kernel=kernel, bias=bias.ravel(), activation=activation)

    def add(self, layer, inputs):
        x = inputs[0]
        weights = layer.get_weights()
        if isinstance(layer, (layers.Conv2D, layers.DepthwiseConv2D)):
            op = "convolution" if isinstance(layer, layers.Conv2D) else "depthwise"
            return self.step(op, [x], kernel=weights[0], stride=layer.strides[0])
        if isinstance(layer, layers.BatchNormalization):
            gamma, beta, mean, variance = weights
            scale = gamma / np.sqrt(variance + layer.epsilon)
            step = self.steps[x - 1]
            step["kernel"] = step["kernel"] * (scale[:, None] if step["op"] == "depthwise" else scale)
            step["bias"] = beta - mean * scale
            return x
        if isinstance(layer, layers.ReLU):
            self.steps[x - 1]["activation"] = "relu6"
            return x
        if isinstance(layer, layers.ZeroPadding2D):
            return x  # It is the padding that SAME gives.
        if isinstance(layer, layers.Add):
            return self.step("add", inputs)
        if isinstance(layer, layers.GlobalAveragePooling2D):
            return self.step("pool", [x])
        if isinstance(layer, layers.Dense):
            is_gelu = layer.activation is keras.activations.gelu
            return self.dense(x, *weights, activation="gelu" if is_gelu else None)
        if isinstance(layer, layers.LayerNormalization):
            return self.step("layerNorm", [x], scale=weights[0], bias=weights[1], epsilon=layer.epsilon)
        if isinstance(layer, layers.MultiHeadAttention):
            _, heads, size = weights[0].shape
            query = self.dense(x, weights[0] / size**0.5, weights[1] / size**0.5)
            projections = [query, self.dense(x, *weights[2:4]), self.dense(x, *weights[4:6])]
            mixed = self.step("attention", projections, heads=heads, size=size)
            return self.dense(mixed, *weights[6:8])
        raise ValueError(f"Cannot describe {layer}")

    def store(self, array):
        start = len(self.weights)
        self.weights += array.astype("<f4").tobytes()
        return {"start": start, "shape": array.shape}


def to_tflite(model, shape, **settings):
    with tempfile.TemporaryDirectory() as folder:
        model.export(folder, input_signature=[tf.TensorSpec(shape)], verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        for key, value in settings.items():
            setattr(converter, key, value)
        return converter.convert()


def as_keras2_layer(layer):
    """TensorFlow.js reads Keras 2's settings, and has no use for the initializers."""
    if isinstance(layer, layers.InputLayer):
        config, nodes = {"batch_input_shape": layer.batch_shape}, []
    else:
        config = {key: value for key, value in layer.get_config().items() if not isinstance(value, dict)}
        nodes = [[[x._keras_history.operation.name, 0, 0, {}] for x in tf.nest.flatten(layer.input)]]
    config.update(name=layer.name, dtype="float32")
    return {"class_name": type(layer).__name__, "name": layer.name, "config": config, "inbound_nodes": nodes}


def write_layers_model(model, folder):
    """What TensorFlow.js's converter makes of a Keras model: the same layers, with nothing folded."""
    specs, data = [], bytearray()
    for layer in model.layers:
        prefix = "depthwise_" if isinstance(layer, layers.DepthwiseConv2D) else ""
        for weight in layer.weights:
            name = prefix + weight.name if weight.name == "kernel" else weight.name
            specs.append({"name": f"{layer.name}/{name}", "shape": list(weight.shape), "dtype": "float32"})
            data += weight.numpy().astype("<f4").tobytes()
    config = {
        "name": model.name,
        "layers": [as_keras2_layer(layer) for layer in model.layers],
        "input_layers": [[model.layers[0].name, 0, 0]],
        "output_layers": [[model.layers[-1].name, 0, 0]],
    }
    description = {
        "format": "layers-model",
        "modelTopology": {"class_name": "Model", "config": config},
        "weightsManifest": [{"paths": ["weights.bin"], "weights": specs}],
    }
    folder.mkdir(exist_ok=True)
    (folder / "model.json").write_text(json.dumps(description))
    (folder / "weights.bin").write_bytes(data)


def build(name):
    """The model and its input, the same every time."""
    keras.utils.set_random_seed(0)
    model = {"mobilenet_v2": mobilenet_v2, "encoder": encoder}[name]()
    randomize_vectors(model)
    return model, RANDOM.uniform(-1, 1, (1, *model.input_shape[1:])).astype(np.float32)


def main(name, folder):
    model, x = build(name)
    folder.mkdir(parents=True, exist_ok=True)
    model.export(str(folder / "saved_model"), verbose=False)
    model.save(folder / "model.keras")
    if name == "mobilenet_v2":
        write_layers_model(model, folder / "layers_model")
    (folder / "model.tflite").write_bytes(to_tflite(model, x.shape))
    listed = LayerList(model)
    description = {"input": x, "output": model(x).numpy(), "steps": listed.steps}
    (folder / "layers.json").write_text(json.dumps(description, default=listed.store))
    (folder / "weights.bin").write_bytes(listed.weights)


if __name__ == "__main__":
    main(sys.argv[1], pathlib.Path(sys.argv[2]))
