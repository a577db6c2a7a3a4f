import numpy as np

from keras_cases.recording import case
from models.recording import real, whole

CORPUS = ["The loom, the LOOM!", "Café au lait; écru", "", "a b  c\tthe a", "weft & warp: the loom"]
TEXTS = np.array([["the loom. Café"], [""], ["nothing known a b c the a"]])
COLORS = np.array([["red", "écru", " ", "red"], ["", "sky blue", "écru", "red"]])
WORDS = np.array([["red", "", "pink", "écru"], ["sky blue", " ", "teal", "[UNK]"]])
BIG = 2**62 + 1
IDS = np.array([[BIG, BIG - 1, 0, -7], [12, 12, -1, 5]], dtype=np.int64)


def each(keras, example, layers, shape=None):
    """A model with an output for each layer."""
    dtype = "string" if example.dtype.kind == "U" else example.dtype.name
    x = keras.Input(shape or example.shape[1:], dtype=dtype)
    return keras.Model(x, [layer(x) for layer in layers]), [example]


def adapted(layer, data):
    layer.adapt(np.array(data))
    return layer


@case("keras3", "keras2", "keras2_h5")
def numbers(keras):
    layers = keras.layers
    return each(keras, real(2, 2, 3), [
        layers.Rescaling([1, 2, 3], 0.5),
        adapted(layers.Normalization(), real(9, 2, 3)),
        adapted(layers.Normalization(axis=(1, 2), invert=True), real(9, 2, 3)),
        layers.Normalization(axis=None, mean=1.0, variance=4.0),
        layers.Normalization(axis=1, mean=[1, 2], variance=[0.25, 9]),
    ])


@case()
def normalization_adapted_to_another_shape(keras):
    return each(keras, real(2, 2, 3), [adapted(keras.layers.Normalization(), real(9, 1))])


@case("keras2_h5")
def nested_discretization(keras):
    bins = adapted(keras.layers.Discretization(num_bins=4), real(300, 3))
    inner = keras.Sequential([keras.Input((3,)), bins, keras.layers.Embedding(4, 2)])
    return keras.Sequential([keras.Input((3,)), inner]), [real(4, 3)]


@case("keras3", "keras2")
def adapted_strings(keras):
    lookup = keras.layers.StringLookup
    return each(keras, WORDS, [
        adapted(lookup(num_oov_indices=3, mask_token=""), COLORS),
        adapted(lookup(max_tokens=4, oov_token="?"), COLORS),
    ])


@case("keras3", "keras2_h5")
def given_strings(keras):
    layers = keras.layers
    return each(keras, WORDS, [
        layers.StringLookup(vocabulary=["", "[UNK]", "écru", "a\r\nb", "red"], mask_token=""),
        layers.StringLookup(vocabulary=["red", "teal"], idf_weights=[0.5, 2], output_mode="tf_idf"),
        layers.Hashing(7, mask_value="", salt=[2**62 + 1, 3]),
        layers.Hashing(5, output_mode="count"),
    ])


@case("keras3", "keras2")
def integers(keras):
    layers = keras.layers
    return each(keras, IDS, [
        adapted(layers.IntegerLookup(num_oov_indices=3, mask_token=0), [BIG, 12, 12, 0]),
        layers.IntegerLookup(vocabulary=[BIG, -7], mask_token=BIG - 1),
        layers.Hashing(1000),
    ])


@case("keras3", "keras2")
def text(keras):
    vectorize = keras.layers.TextVectorization
    return each(keras, TEXTS, [
        adapted(vectorize(output_sequence_length=4), CORPUS),
        adapted(vectorize(ngrams=2, output_mode="tf_idf"), CORPUS),
        vectorize(split="character", standardize=None, vocabulary=["\n", " ", "é", "t"]),
    ])


@case()
def feature_space(keras):
    space = keras.utils.FeatureSpace(
        {"age": "float_discretized", "id": "integer_categorical", "job": "string_hashed", "x": "float"},
        crosses=[("age", "id")], crossing_dim=4, hashing_dim=3, num_discretization_bins=3,
    )
    data = {"age": real(9), "id": whole(4, 9), "job": np.array(list("abcabcabd")), "x": real(9)}
    space.adapt(data)
    model = keras.Model(space.get_inputs(), space.get_encoded_features())
    return model, [data[name][:3, None] for name in sorted(data)]


@case("keras3", "keras2_h5")
def images_of_any_size(keras):
    layers = keras.layers
    return each(keras, real(1, 5, 7, 2), [
        layers.Resizing(3, 4, "lanczos3"),
        layers.Resizing(3, 2, "area", crop_to_aspect_ratio=True),
        layers.CenterCrop(2, 4),
    ], shape=(None, None, 2))


@case()
def augmentation(keras):
    layers = keras.layers
    passing = [
        layers.AugMix(), layers.CutMix(), layers.MixUp(), layers.RandAugment(),
        layers.Equalization(), layers.MaxNumBoundingBoxes(3), layers.RandomBrightness(0.2),
        layers.RandomColorDegeneration(0.2), layers.RandomColorJitter(hue_factor=0.1),
        layers.RandomContrast(0.2), layers.RandomCrop(2, 2), layers.RandomElasticTransform(),
        layers.RandomErasing(), layers.RandomFlip(), layers.RandomGaussianBlur(),
        layers.RandomGrayscale(), layers.RandomHue(0.2), layers.RandomInvert(),
        layers.RandomPerspective(), layers.RandomPosterization(4), layers.RandomRotation(0.2),
        layers.RandomSaturation(0.2), layers.RandomSharpness(0.2), layers.RandomShear((0, 0.1)),
        layers.RandomTranslation(0.1, 0.2), layers.RandomZoom(0.2), layers.Solarization(),
    ]
    inner = [adapted(layers.Normalization(), real(4, 3, 4, 3)), layers.AutoContrast((-3, 3))]
    return each(keras, real(1, 3, 4, 3), [layers.Pipeline(passing), layers.Pipeline(inner)])


@case()
def audio(keras):
    stft = keras.layers.STFTSpectrogram
    layers = [stft("angle", 4, window=[1, 2, 2, 1]), stft("imag", 4, 3, window=None, padding="same")]
    return each(keras, real(2, 12, 2), layers)
