"""Writes tests/fixtures/keras/FAMILY.jsonl.gz: tiny models as Keras saves them, with its answers.

Usage: make_keras_cases.py FAMILY...   Each is a file of keras_cases/. Keras 2's cases need tf-keras.
"""

import gzip
import importlib
import json
import pathlib
import sys

from keras_cases import recording

FOLDER = pathlib.Path(__file__).parents[2] / "tests/fixtures/keras"

for family in sys.argv[1:]:
    recording.CASES.clear()
    importlib.import_module(f"keras_cases.{family}")
    lines = "".join(json.dumps(recording.record(*each)) + "\n" for each in recording.CASES)
    (FOLDER / f"{family}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))
