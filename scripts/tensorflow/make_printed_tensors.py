"""Writes tests/fixtures/printed-tensors.jsonl: tensors, and what TensorFlow's str() gives for each.

Usage: make_printed_tensors.py [RANDOM_CASES_PER_DTYPE [OUTPUT]]
"""

import base64
import json
import pathlib
import sys

import numpy as np
import tensorflow as tf

OUTPUT = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/printed-tensors.jsonl"
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
INF, NAN = float("inf"), float("nan")

FLOAT_VALUES = [
    *[0.0, -0.0, 1, -2.5, 0.1, 1 / 3, 1e-4, 1e-5, 999, 1e3, 1e6, 1e15, 1e16, -INF, NAN],
    [0.0, -0.0], [1, 2, 3], [0.1, -20.25, 3], [1 / 3, 2 / 3], [1e-4, 1e-3], [1e-5, 1.2345678],
    [1, 1000], [0.5, 501], [0.001, 1], [999999, 5000], [1e6, 1e5], [1e8, 1e7], [1e-100, 1e100],
    [2**-9, 3 * 2**-9], [0.999999999, 0.5], [NAN], [NAN, -INF, INF], [1, NAN, -INF],
    [0.125, INF], [1e-7, NAN, -1],
]  # fmt: skip
COMPLEX_VALUES = [
    *[0j, 2j, 1 + 2j, 0.1 - 1e-5j, 1e7 + 0j, complex(-0.0, -0.0), complex(NAN, NAN)],
    [1 + 2j, -3.5 - 0.25j], [1e-6 + 1j, 2 + 10.5j], [complex(INF, NAN), complex(1, -INF), 1j],
]  # fmt: skip
STRINGS = [
    b"", b"text", [b"a", b"longer", b""], [b"it's", b'say "x"', b"'\"", b"\\\t\n\r\x00\x7f"],
    [["é".encode(), b"\xff"], [b" ", b"~"]], [b"x" * 80, b"y" * 80], [b"word"] * 30,
]  # fmt: skip
SHAPES = [
    [0], [2, 0, 3], [1, 1], [2, 2], [40], [2, 30], [2, 2, 2], [2, 1, 2, 25], [1000], [1001],
    [200, 6], [7, 7, 21], [2, 501],
]  # fmt: skip


def array(values, dtype):
    with np.errstate(over="ignore"):
        return np.array(values).astype(tf.as_dtype(dtype).as_numpy_dtype)


def chosen_arrays():
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        yield np.array(limits.max, dtype)
        yield np.array([limits.min, 7, limits.max], dtype)
    for dtype in FLOATS:
        yield from (array(values, dtype) for values in FLOAT_VALUES)
    for dtype in ["float16", "float32", "float64"]:
        limits = np.finfo(dtype)
        for value in [limits.max, limits.smallest_normal, limits.smallest_subnormal]:
            yield from (np.array(value), np.array([value, -value]))
    for dtype in COMPLEXES:
        yield from (array(values, dtype) for values in COMPLEX_VALUES)
    yield from (np.array(values, object) for values in STRINGS)
    yield from (np.array(values) for values in [True, False, [True, True], [[True], [False]]])
    for shape in SHAPES:
        yield (np.arange(np.prod(shape)) % 101).astype("int8").reshape(shape)
    # What a summary leaves out has no say in the width or the notation.
    yield array([0.5] * 500 + [-6e4] + [1.25] * 500, "float16")


def random_arrays(count):
    random = np.random.default_rng(0)

    def draw(shape):
        exponents = random.uniform(-5, 7) + random.uniform(0, random.choice([0, 2, 9]), shape)
        return np.round(random.normal(size=shape) * 10**exponents, random.choice([1, 3, 20]))

    for dtype in FLOATS + COMPLEXES:
        for _ in range(count):
            shape = random.integers(1, 8, size=random.choice([0, 1, 1, 2]))
            yield array(draw(shape) + 1j * draw(shape) if dtype in COMPLEXES else draw(shape), dtype)


def describe(values):
    def encode(data):
        return base64.b64encode(data).decode()

    tensor = tf.constant(values)
    is_string = tensor.dtype == tf.string
    return {
        "dtype": tensor.dtype.name,
        "shape": list(values.shape),
        "text": str(tensor),
        "bytes": [encode(each) for each in values.flat] if is_string else encode(values.tobytes()),
    }


def main(count=12, output=OUTPUT):
    arrays = [*chosen_arrays(), *random_arrays(int(count))]
    pathlib.Path(output).write_text("".join(json.dumps(describe(each)) + "\n" for each in arrays))


if __name__ == "__main__":
    main(*sys.argv[1:])
