"""Records what the interpreter answers for a file."""

import zlib

import numpy as np
import tensorflow as tf

from models.recording import encode

CASES = []

RESOLVERS = tf.lite.experimental.OpResolverType
random = np.random.RandomState()


def seed(name):
    """So that adding a case changes no other."""
    random.seed(zlib.crc32(name.encode()))


def floats(*shape, scale=1):
    """Few digits keep the files small."""
    return (random.randint(-16, 17, shape) * (scale / 16)).astype(np.float32)


def levels(*shape, dtype=np.int8, most=None):
    limits = np.iinfo(dtype)
    low, high = (-most, most) if most else (limits.min + (limits.min < 0), limits.max)
    return random.randint(low, high + 1, shape).astype(dtype)


def run(interpreter, inputs):
    details = interpreter.get_input_details()
    for detail, value in zip(details, inputs):
        if list(detail["shape"]) != list(np.shape(value)):
            interpreter.resize_tensor_input(detail["index"], np.shape(value))
            interpreter.allocate_tensors()
    for detail, value in zip(details, inputs):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]


def record(name, file, runs, like=None, xnnpack=False, **tolerances):
    """`runs` has the inputs of each run. The answers come from the file `like`, if there is one.

    `steps` is how far a level may be off, and `share` how far a float may, relative to the largest.
    """
    resolver = RESOLVERS.AUTO if xnnpack else RESOLVERS.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(
        model_content=like or file, experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    answered = [(inputs, run(interpreter, inputs)) for inputs in runs]
    add(name, file, answered, **tolerances)


def add(name, file, answered, **tolerances):
    def encoded(values):
        return [encode(tf.constant(each)) for each in values]

    runs = [{"inputs": encoded(given), "outputs": encoded(got)} for given, got in answered]
    CASES.append({"name": name, "file": file.decode("latin1"), "runs": runs, **tolerances})
