"""Lists the cases of a family, and records what Keras answers once it has loaded their files."""

import importlib
import pathlib
import tempfile

import numpy as np
import tensorflow as tf

from models.recording import encode

CASES = []

# The package that writes a file, and its extension.
WRITERS = {
    "keras3": ("keras", "keras"),
    "keras3_h5": ("keras", "h5"),
    "keras2": ("tf_keras", "keras"),
    "keras2_h5": ("tf_keras", "h5"),
}


def case(*writers):
    """For a function that is given the package, and returns a model and a list of inputs."""

    def add(make):
        CASES.extend((make, writer) for writer in writers or ["keras3"])
        return make

    return add


def trains(make):
    """Also records one call in training: its outputs, gradients, and the weights that it leaves."""
    make.trains = True
    return make


def only_in_keras2(make):
    """For a model that no file of Keras 3 can hold."""
    make.only_in_keras2 = True
    return make


def quantized(options_for=lambda keras: {}):
    """Quantizes the model to int8 before it is saved."""

    def mark(make):
        make.quantize = lambda keras, model: model.quantize("int8", **options_for(keras))
        return make

    return mark


def record_training(model, given):
    """The gradients are of the sum of the outputs' sines, by the inputs and the trainable weights."""
    inputs = tf.nest.flatten(given)
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = tf.nest.flatten(model(given, training=True))
        loss = tf.add_n([tf.reduce_sum(tf.sin(each)) for each in outputs])
    gradients = tape.gradient(loss, inputs + model.trainable_weights)
    return {
        "outputs": [encode(each) for each in outputs],
        "gradients": [encode(each) for each in gradients],
        "weights": [encode(each) for each in model.weights],
    }


def randomize(model):
    """Zeros and ones would hide a weight in the wrong place. Few digits keep the files small."""
    for weight in model.weights:
        # Keras 2 lists vocabularies and summaries among the weights too.
        if "float" in str(getattr(weight, "dtype", "")) and None not in tuple(weight.shape):
            low = 4 if "variance" in weight.name or "stddev" in weight.name else -8
            weight.assign(np.random.randint(low, 9, tuple(weight.shape)) / 10)


def record(make, writer):
    package, extension = WRITERS[writer]
    keras = importlib.import_module(package)
    keras.backend.clear_session()
    keras.utils.set_random_seed(1)
    model, inputs = make(keras)
    randomize(model)
    if hasattr(make, "quantize"):
        make.quantize(keras, model)
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / f"model.{extension}"
        model.save(str(path))
        contents = path.read_bytes()
        # Keras cannot load the attention that it has quantized.
        if not (hasattr(make, "quantize") and "attention" in make.__name__):
            model = keras.models.load_model(str(path), compile=False)
    inputs = [tf.constant(each) for each in inputs]
    given = tf.nest.pack_sequence_as(model.input, inputs) if len(inputs) > 1 else inputs[0]
    return {
        "name": f"{make.__name__} ({writer})",
        "extension": extension,
        "file": contents.decode("latin1"),
        "inputs": [encode(each) for each in inputs],
        "outputs": [encode(each) for each in tf.nest.flatten(model(given, training=False))],
        **({"training": record_training(model, given)} if hasattr(make, "trains") else {}),
        **({"isOnlyInKeras2": True} if hasattr(make, "only_in_keras2") else {}),
    }
