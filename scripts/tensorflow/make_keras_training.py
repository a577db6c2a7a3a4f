"""Writes tests/fixtures/training/keras.json.gz: what Keras's losses, metrics, regularizers,
constraints and optimizers give, and how its models go on training from their files.

Keras 2's cases need tf-keras.
"""

import gzip
import json
import pathlib

from keras_training import formulas, runs

PATH = pathlib.Path(__file__).parents[2] / "tests/fixtures/training/keras.json.gz"

recorded = {**formulas.record(), "runs": runs.record()}
text = json.dumps(recorded, default=lambda value: value.tolist(), allow_nan=False)
PATH.write_bytes(gzip.compress(text.encode(), mtime=0))
