"""Writes tests/fixtures/keras-files.jsonl.gz: the rarer forms of Keras's files, with the answers of
the models that were saved in them. It needs tf-keras."""

import gzip
import json
import pathlib
import tempfile

import keras
import tensorflow as tf
import tf_keras

from keras_cases.recording import randomize
from keras_files import custom, models, rewriting
from models.recording import encode

DESTINATION = pathlib.Path(__file__).parents[2] / "tests/fixtures/keras-files.jsonl.gz"


def whole(name):
    return lambda model, folder: model.save(str(folder / name))


def sharded(model, folder):
    model.save(str(folder), zipped=False)
    (folder / "model.weights.h5").unlink()
    model.save_weights(str(folder / "model.weights.json"), max_shard_size=100 / 2**30)


def then(change):
    def write(model, folder):
        model.save(str(folder / "model.h5"))
        change(folder / "model.h5")

    return write


WRITERS = {
    "keras3": (keras, whole("model.keras")),
    "keras3_h5": (keras, whole("model.h5")),
    "keras2": (tf_keras, whole("model.keras")),
    "keras2_h5": (tf_keras, whole("model.h5")),
    "sharded": (keras, sharded),
    "keras3_weights": (keras, lambda model, at: model.save_weights(str(at / "model.weights.h5"))),
    "keras2_weights": (tf_keras, lambda model, at: model.save_weights(str(at / "model.h5"))),
    "keras3_tfjs": (keras, then(rewriting.to_tfjs)),
    "keras2_tfjs": (tf_keras, then(rewriting.to_tfjs)),
    "compressed": (tf_keras, then(rewriting.compress)),
    "other_types": (tf_keras, then(rewriting.vary_types)),
    "latest_hdf5": (tf_keras, then(rewriting.to_latest)),
    "old_h5py": (tf_keras, then(rewriting.to_chunked_bytes)),
    "layer_by_layer": (tf_keras, then(rewriting.sort_layer_by_layer)),
    "theano": (tf_keras, then(rewriting.to_theano)),
    "keras1": (tf_keras, then(rewriting.to_keras1)),
}
KERAS = ["keras3", "keras3_h5", "keras2", "keras2_h5"]
CONVERTED = ["keras3_tfjs", "keras2_tfjs"]

CASES = {
    models.perceptron: [
        *["keras3", "keras2_h5", "keras2_tfjs", "sharded", "keras3_weights", "keras2_weights"],
        *["other_types", "latest_hdf5", "old_h5py"],
    ],
    models.partly_frozen: [*KERAS, *CONVERTED, "layer_by_layer"],
    models.shared_by_models: ["keras3", "keras2", "keras2_h5"],
    models.same_names: ["keras3", "keras3_tfjs", "keras2_tfjs"],
    models.tangled: ["keras3", "keras2_h5"],
    models.deferred: KERAS,
    models.odd_names: ["keras3", "keras3_h5"],
    models.slashes: ["keras2_h5", "keras2_tfjs"],
    models.infinite: ["keras3", "keras2_h5"],
    models.bfloat16: ["keras3"],
    models.recurrent: CONVERTED,
    models.convolutional: ["compressed", "theano", "keras1"],
    models.words: ["keras1"],
    models.vocabulary: ["keras3"],
    models.application_parts: ["keras3", "keras2_h5"],
    models.added_loss: ["keras2", "keras2_h5"],
    models.built_by_a_batch: ["keras3"],
    custom.custom_code: KERAS,
    custom.subclassed: ["keras3"],
}


def record(make, writer):
    package, write = WRITERS[writer]
    package.backend.clear_session()
    package.utils.set_random_seed(1)
    model, x = make(package)
    randomize(model)
    with tempfile.TemporaryDirectory() as path:
        write(model, pathlib.Path(path))
        files = {each.name: each.read_bytes() for each in pathlib.Path(path).glob("*.*")}
    outputs = tf.nest.flatten(model(tf.constant(x)))
    return {
        "name": f"{make.__name__} ({writer})",
        "files": {name: files[name].decode("latin1") for name in sorted(files)},
        "layers": [layer.name for layer in model.layers],
        "inputs": [encode(tf.constant(x))],
        "outputs": [encode(each) for each in outputs],
    }


lines = [json.dumps(record(make, writer)) for make, writers in CASES.items() for writer in writers]
DESTINATION.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
