"""Writes tests/fixtures/npy: arrays as NumPy saves them."""

import pathlib

import numpy as np

FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/npy"
GRID = np.arange(6).reshape(2, 3)
WORDS = np.array([["a", "é😀", ""], ["four", "b c", "d"]])
NUMERIC = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()

ARRAYS = {
    **{dtype: GRID.astype(dtype) for dtype in NUMERIC},
    "bool": GRID % 2 == 1,
    "complex64": (GRID - 0.5j).astype(np.complex64),
    "complex128": GRID - 0.5j,
    "string": np.char.encode(WORDS, "utf-8"),
    "unicode": WORDS,
    "unicode-big-endian": WORDS.astype(">U4"),
    "float32-big-endian": GRID.astype(">f4"),
    "complex128-big-endian": (GRID - 0.5j).astype(">c16"),
    "fortran": np.asfortranarray(np.arange(12, dtype=np.int32).reshape(2, 3, 2)),
    "scalar": np.float32(0.1),
    "empty": np.zeros((0, 3), np.float32),
    "extremes": np.array([-(2**63), 2**53 + 1, 7]),
    "ids": np.array([2, 0, 5]),
    "objects": np.array([None]),
    "records": np.zeros(1, "i4,f4"),
}

FOLDER.mkdir(parents=True, exist_ok=True)
for name, array in ARRAYS.items():
    np.save(FOLDER / f"{name}.npy", array)
with open(FOLDER / "int32-version-2.npy", "wb") as file:
    np.lib.format.write_array(file, ARRAYS["int32"], version=(2, 0))
