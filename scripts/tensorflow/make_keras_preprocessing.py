"""Writes tests/fixtures/keras-preprocessing.json.gz: what layers that are made in code answer.

Each augmentation is given a range of one value, so that training has one right answer.
"""

import gzip
import json
import pathlib

import keras
import numpy as np
import tensorflow as tf

from models.recording import encode, real, whole

np.random.seed(1)
IMAGES = whole(256, 2, 5, 6, 3).astype(np.float32)
INPUTS = {
    "images": IMAGES,
    "image": IMAGES[0],
    "dim images": IMAGES / 512,
    "signal": real(2, 40),
    "channels": real(2, 3, 14),
    "numbers": real(3, 4),
    "many numbers": np.round(real(530, 4) * 3, 2),
    "indices": whole(6, 3, 4),
    "column": whole(6, 3, 1),
    "cube": whole(6, 2, 3, 2),
    "ids": np.array([[2**62 + 1, -7, 0, 3], [3, 3, 40, -1]]),
    "more ids": np.array([[3, 0, -7, 2**62 + 1, 9], [9, 9, 3, 0, -1]]),
    "words": np.array([["red", "", "pink", "écru"], ["b", " ", "red", "red"]]),
    "more words": np.array([["écru", "z", "red", "", "😀"], ["\uff5e", "red", "[UNK]", "b", "b"]]),
    "texts": np.array(["The loom; the CAFÉ café", "", "a  b\tc's d_e `x` [y]\\ the a"]),
    "one text": np.array("the a b"),
    "corpus": np.array(["the loom, the LOOM!", "café a b c", "", "a b cs de the"]),
}
CASES = []


def with_window(options):
    """Keras needs SciPy for a named window, and NumPy has the same ones."""
    name, length = options.get("window", "hann"), options["frame_length"]
    make = name and getattr(np, "hanning" if name == "hann" else name)
    return {**options, "window": make and make(length + options.get("periodic", 0))[:length]}


def add(name, inputs, adapt=None, training=False, **options):
    given = with_window(options) if name == "STFTSpectrogram" else options
    layer = getattr(keras.layers, name)(**given)
    case = {"className": name, "options": options, "inputs": inputs, "training": training}
    if adapt:
        layer.adapt(INPUTS[adapt])
        case["adapt"] = adapt
        if hasattr(layer, "get_vocabulary"):
            case["vocabulary"] = [str(token) for token in layer.get_vocabulary()]
        if name == "Discretization":
            case["binBoundaries"] = layer.bin_boundaries
    x = tf.nest.map_structure(lambda key: tf.constant(INPUTS[key]), inputs)
    output = layer(x, training=True) if training else layer(x)
    CASES.append({**case, "output": encode(output)})


def train(name, inputs="images", **options):
    add(name, inputs, training=True, **options)


for axis in (-1, None):
    add("Normalization", "numbers", "many numbers", axis=axis)
for bins in (2, 3, 7, 49):
    add("Discretization", "numbers", "many numbers", num_bins=bins)
add("Discretization", "numbers", "numbers", num_bins=5, epsilon=0.2, output_mode="count")
add("Discretization", "indices", bin_boundaries=[1, 3.5], output_mode="one_hot")

for mode in ("one_hot", "multi_hot", "count"):
    for inputs in ("indices", "column", "cube"):
        add("CategoryEncoding", inputs, num_tokens=5, output_mode=mode)
    add("Hashing", "words", num_bins=4, output_mode=mode, salt=7)
add("Hashing", "ids", num_bins=90, mask_value=0)
add("Hashing", "many numbers", num_bins=3, output_mode="count", dtype="int32")
for mode in ("int", "one_hot"):
    add("HashedCrossing", ["column", "column"], num_bins=5, output_mode=mode)
add("HashedCrossing", ["texts", "texts", "texts"], num_bins=1000)

for mode in ("int", "one_hot", "multi_hot", "count", "tf_idf"):
    add("StringLookup", "words", "more words", output_mode=mode, mask_token="", num_oov_indices=2)
    add("IntegerLookup", "ids", "more ids", output_mode=mode, mask_token=0, num_oov_indices=3)
add("StringLookup", "words", "texts", output_mode="tf_idf", max_tokens=7, pad_to_max_tokens=True)
add("StringLookup", "words", "more words", max_tokens=9, num_oov_indices=5, salt=[1, 2])
add("StringLookup", "words", "words", num_oov_indices=0)
add("StringLookup", "indices", vocabulary=["a", "é"], invert=True, mask_token="", num_oov_indices=2)
add("IntegerLookup", "indices", vocabulary=[7, -2], invert=True)
add("IntegerLookup", "ids", vocabulary=[3], num_oov_indices=9, oov_method="farmhash")

for mode in ("int", "multi_hot", "count", "tf_idf"):
    add("TextVectorization", "texts", "corpus", output_mode=mode, ngrams=(1, 3))
    add("TextVectorization", "words", "more words", output_mode=mode, split=None, ngrams=2)
for way in ("lower", "strip_punctuation", None):
    add("TextVectorization", "texts", "corpus", standardize=way, max_tokens=8)
add("TextVectorization", "texts", "corpus", split="character", ngrams=2, output_sequence_length=30)
add("TextVectorization", "one text", "corpus")
for length in (2, 6):
    add("TextVectorization", "words", "more words", split=None, output_sequence_length=length)

for method in ("bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5"):
    for antialias in (False, True):
        add("Resizing", "image", height=2, width=7, interpolation=method, antialias=antialias)
for height, width in ((2, 5), (5, 2), (8, 3)):
    add("Resizing", "images", height=height, width=width, crop_to_aspect_ratio=True)
    add("Resizing", "images", height=height, width=width, pad_to_aspect_ratio=True, fill_value=9)
    add("CenterCrop", "images", height=height, width=width)
add("Resizing", "image", height=2, width=2, data_format="channels_first")
add("CenterCrop", "images", height=3, width=2, data_format="channels_first")
add("AutoContrast", "dim images", value_range=(0, 1))
add("AutoContrast", "images", data_format="channels_first")
for limit in (0, 40):
    add("ContrastLimitedAdaptiveHistogramEqualization", "images", clip_limit=limit, tile_grid_size=(2, 4))

for mode in ("reflect", "wrap", "constant", "nearest"):
    train("RandomRotation", factor=(0.1, 0.1), fill_mode=mode, fill_value=3.0)
train("RandomZoom", height_factor=(0.3, 0.3), interpolation="nearest")
train("RandomZoom", "image", height_factor=(-0.3, -0.3), width_factor=(0.2, 0.2))
train("RandomTranslation", height_factor=(0.3, 0.3), width_factor=(-0.2, -0.2))
train("RandomCrop", height=5, width=6)
train("RandomPerspective", scale=0.0)
for name in ("Brightness", "Saturation", "ColorDegeneration", "Sharpness"):
    train(f"Random{name}", factor=(0.3, 0.3))
train("RandomBrightness", "dim images", factor=(-0.2, -0.2), value_range=(0, 1))
train("RandomContrast", factor=(-0.4, 0.4))
train("RandomHue", factor=(1.0, 1.0))
train("RandomColorJitter", brightness_factor=(0.1, 0.1), saturation_factor=(0.2, 0.2))
train("RandomGrayscale", factor=1.0)
train("RandomInvert", factor=(1, 1))
train("RandomGaussianBlur", factor=(1, 1), sigma=(0.7, 0.7), kernel_size=5)
train("RandomErasing", factor=(1, 1), scale=(1, 1), fill_value=7)
train("RandomPosterization", "dim images", factor=(3, 3), value_range=(0, 1))
train("Solarization", addition_factor=(0, 0), threshold_factor=(0, 0))
train("Equalization")
train("Equalization", "dim images", value_range=(0, 1), bins=20)

mel = {"fft_length": 16, "sequence_stride": 5, "num_mel_bins": 3, "sampling_rate": 800}
add("MelSpectrogram", "signal", **mel, top_db=9.0)
add("MelSpectrogram", "signal", **mel, window="hamming", sequence_length=9, ref_power=2.0)
add("MelSpectrogram", "channels", **mel, window=None, power_to_db=False, mag_exp=1.0, max_freq=300)
stft = {"frame_length": 6, "data_format": "channels_first"}
for mode in ("log", "magnitude", "psd", "real", "imag", "stft"):
    add("STFTSpectrogram", "channels", **stft, mode=mode, expand_dims=mode == "psd")
for window in ("hamming", "blackman", "bartlett", None):
    add("STFTSpectrogram", "channels", mode="real", frame_length=3, frame_step=2, window=window,
        padding="same", periodic=True, scaling="spectrum", expand_dims=window is None)

recorded = {"inputs": {name: encode(value) for name, value in INPUTS.items()}, "cases": CASES}
path = pathlib.Path(__file__).parents[2] / "tests/fixtures/keras-preprocessing.json.gz"
path.write_bytes(gzip.compress(json.dumps(recorded).encode(), mtime=0))
