"""Lists the models, and records what TensorFlow answers when it has loaded them from their files."""

import base64
import contextlib
import json
import pathlib
import tempfile

import numpy as np
import tensorflow as tf

MODELS = {}


def fixture(export):
    """A model that is small enough to keep in the repository."""
    MODELS[export.__name__] = (export, True)
    return export


def large(export):
    MODELS[export.__name__] = (export, False)
    return export


def real(*shape):
    return np.random.uniform(-1, 1, shape).astype(np.float32)


def whole(limit, *shape, dtype=np.int32):
    return np.random.randint(0, limit, shape).astype(dtype)


@contextlib.contextmanager
def text_file(name, lines):
    """A file that is gone by the time the model is loaded, so that its asset must be used."""
    with tempfile.TemporaryDirectory(prefix="vocabulary") as folder:
        path = pathlib.Path(folder) / name
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        yield str(path)


def feature(values):
    kind = {str: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
    return {kind: {"value": [v.encode() if isinstance(v, str) else v for v in values]}}


def example(**features):
    described = {key: feature(values) for key, values in features.items()}
    return tf.train.Example(features={"feature": described}).SerializeToString(deterministic=True)


def encode(value):
    tensor = tf.convert_to_tensor(value)
    text = lambda data: base64.b64encode(data).decode()
    if tensor.dtype == tf.string:
        data = [text(element) for element in tf.reshape(tensor, [-1]).numpy()]
    else:
        data = text(np.asarray(tensor).tobytes())
    return {"dtype": tensor.dtype.name, "shape": tensor.shape.as_list(), "data": data}


def write_calls(folder, calls):
    encode_all = lambda values: {key: encode(value) for key, value in sorted(values.items())}
    lines = [
        json.dumps({"options": options, "inputs": encode_all(given), "outputs": encode_all(got)})
        for options, given, got in calls
    ]
    (folder / "calls.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


def record(folder, *calls):
    """Each call is a signature's inputs, or the signature's name and its inputs. State is kept."""
    loaded = tf.saved_model.load(str(folder))
    results = []
    for call in calls:
        name, inputs = call if isinstance(call, tuple) else ("serving_default", call)
        inputs = {key: tf.convert_to_tensor(value) for key, value in inputs.items()}
        results.append(({"signature": name}, inputs, loaded.signatures[name](**inputs)))
    write_calls(folder, results)
