"""Writes tests/fixtures/tflite/FAMILY.jsonl.gz: tiny .tflite files, with the interpreter's answers.

Usage: make_tflite_cases.py FAMILY...   Each is a file of tflite_cases/.
"""

import gzip
import importlib
import json
import pathlib
import sys

from tflite_cases import recording

FOLDER = pathlib.Path(__file__).parents[2] / "tests/fixtures/tflite"

for family in sys.argv[1:]:
    recording.CASES.clear()
    importlib.import_module(f"tflite_cases.{family}")
    lines = "".join(json.dumps(each) + "\n" for each in recording.CASES)
    (FOLDER / f"{family}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))
