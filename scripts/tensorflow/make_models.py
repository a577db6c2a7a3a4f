"""Exports models with TensorFlow, each beside a calls.json that has TensorFlow's answers.

Usage: make_models.py                 writes the small ones to tests/fixtures/models
       make_models.py FOLDER [NAME…]  writes all of them, or those named, to FOLDER
"""

import os
import pathlib
import shutil
import sys

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
sys.dont_write_bytecode = True

import keras

from models import first_generation, functions, keras_models, recording  # noqa: F401

FIXTURES = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/models"


def main(root=None, *names):
    for name, (export, is_fixture) in recording.MODELS.items():
        if (names and name not in names) or not (root or is_fixture):
            continue
        folder = pathlib.Path(root or FIXTURES) / name
        shutil.rmtree(folder, ignore_errors=True)
        keras.backend.clear_session()
        keras.utils.set_random_seed(1)
        export(folder)
        (folder / "fingerprint.pb").unlink(missing_ok=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
