"""Writes tests/fixtures/images: small pictures with what TensorFlow's ops make of them, and a model
that decodes its input inside a loop.
"""

import base64
import gzip
import hashlib
import json
import pathlib

import tensorflow as tf
from image_cases.jpeg_files import exif, jpeg_files
from image_cases.png_files import png_files
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

FOLDER = pathlib.Path(__file__).parents[2] / "tests/fixtures/images"
WINDOWS = [[0, 0, 35, 43], [3, 5, 11, 7], [17, 18, 18, 25], [16, 16, 1, 9], [30, 0, 6, 4], [0, -1, 2, 2], [0, 0, 0, 1]]


def calls(name):
    """Each is an op and its arguments."""
    yield "ExtractJpegShape", {}
    if name.startswith("turned"):
        yield "DecodeImage", {}
        return
    for channels in [0, 1, 3, 4]:
        yield "DecodeJpeg", {"channels": channels}
        yield "DecodePng", {"channels": channels, "dtype": "uint16"}
    yield "DecodePng", {}
    yield "DecodeImage", {}
    yield "DecodeImage", {"channels": 3, "dtype": "float32", "expand_animations": False}
    yield "DecodeJpeg", {"ratio": 2}
    if name.startswith("cut"):
        yield "DecodeJpeg", {"try_recover_truncated": True}
        for fraction in [0.1, 0.95]:
            yield "DecodeJpeg", {"acceptable_fraction": fraction}
    elif name.endswith(".jpg"):
        yield "DecodeJpeg", {"ratio": 4}
        yield "DecodeJpeg", {"ratio": 8}
        yield "DecodeJpeg", {"fancy_upscaling": False}
        yield "DecodeJpeg", {"dct_method": "INTEGER_FAST"}
        yield "DecodeJpeg", {"dct_method": "INTEGER_ACCURATE"}
        yield "DecodeAndCropJpeg", {"crop_window": WINDOWS[1], "ratio": 2, "channels": 1}
        for window in WINDOWS:
            yield "DecodeAndCropJpeg", {"crop_window": window}
    if name in ["420.jpg", "rgb8.png"]:
        yield "ExtractJpegShape", {"output_type": "int64"}
        yield "DecodeAndCropJpeg", {"crop_window": [0, 0, 1]}
        yield "DecodeAndCropJpeg", {"crop_window": [0, 0, 1, 1]}
        for attrs in [{"ratio": 3}, {"channels": 2}, {"channels": -1}, {"dct_method": "FLOAT"}]:
            yield "DecodeJpeg", attrs


def answer(data, op, arguments):
    """None if TensorFlow refuses."""
    try:
        result = getattr(tf.raw_ops, op)(contents=data, **arguments).numpy()
    except tf.errors.InvalidArgumentError:
        return None
    return f"{result.dtype} {list(result.shape)} {hashlib.sha256(result.tobytes()).hexdigest()[:8]}"


@tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="files")])
def sum_colours(files):
    def total(file):
        return tf.reduce_sum(tf.cast(tf.io.decode_jpeg(file, channels=3), tf.int32), [0, 1])

    return tf.map_fn(total, files, fn_output_signature=tf.int32)


files = {**jpeg_files(), **png_files(exif)}
recorded = {
    name: {
        "bytes": base64.b64encode(data).decode(),
        "calls": [[op, arguments, answer(data, op, arguments)] for op, arguments in calls(name)],
    }
    for name, data in files.items()
}
FOLDER.mkdir(exist_ok=True)
(FOLDER / "cases.json.gz").write_bytes(gzip.compress(json.dumps(recorded).encode(), mtime=0))
frozen = convert_variables_to_constants_v2(sum_colours.get_concrete_function(), lower_control_flow=False)
(FOLDER / "sum-colours.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())
