"""Models that Keras 3 exports."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from .recording import fixture, large, real, record, text_file, whole, write_calls

REVIEWS = ["A fine, FINE film!", "Überraschend gut… 映画", "", "dull dull and much too long"]


def export(folder, inputs, outputs, *calls):
    model = keras.Model(inputs, outputs)
    # Biases and statistics start out as zeros and ones, which would hide mistakes.
    for weight in model.weights:
        if len(weight.shape) == 1 and weight.dtype == "float32":
            weight.assign(weight + np.random.uniform(0, 0.2, weight.shape))
    model.export(folder, verbose=False)
    record(folder, *calls)


@fixture
def keras_tagger(folder):
    tokens = keras.Input([None], dtype="int32", name="tokens")
    x = layers.Embedding(20, 4, mask_zero=True)(tokens)
    x = layers.Bidirectional(layers.GRU(3, return_sequences=True))(x)
    tags = layers.Dense(5, activation="softmax")(x)
    export(folder, tokens, tags, {"tokens": [[3, 9, 1, 0], [7, 0, 0, 0]]}, {"tokens": [[19]]})


@fixture
def keras_sentiment(folder):
    text = keras.Input([], dtype="string", name="text")
    words = layers.TextVectorization(output_sequence_length=6)
    pairs = layers.TextVectorization(ngrams=2, output_mode="tf_idf")
    for layer in [words, pairs]:
        layer.adapt(REVIEWS)
    x = layers.GlobalMaxPooling1D()(layers.Conv1D(4, 3)(layers.Embedding(16, 4)(words(text))))
    score = layers.Dense(1, activation="sigmoid")(layers.concatenate([x, pairs(text)]))
    export(folder, text, score, {"text": [*REVIEWS, "a new film"]})


@fixture
def keras_attention(folder):
    tokens = keras.Input([None], dtype="int32", name="tokens")
    x = layers.Embedding(20, 8, mask_zero=True)(tokens)
    attended = layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)
    x = layers.LayerNormalization()(x + attended)
    logits = layers.Dense(20)(layers.Dense(8, activation="gelu")(x))
    export(folder, tokens, logits, {"tokens": [[3, 9, 1, 4, 0], [7, 2, 0, 0, 0]]})


@fixture
def keras_segmenter(folder):
    image = keras.Input([None, None, 3], name="image")
    skip = layers.Conv2D(4, 3, padding="same", activation="hard_silu")(layers.Rescaling(2, -1)(image))
    x = layers.SeparableConv2D(6, 3, padding="same", dilation_rate=2)(layers.MaxPooling2D()(skip))
    x = layers.ReLU(6)(layers.BatchNormalization()(x))
    x = layers.Conv2DTranspose(4, 3, strides=2, padding="same")(x)
    mask = layers.Conv2D(2, 1, activation="softmax")(layers.concatenate([x, skip]))
    export(folder, image, mask, {"image": real(1, 8, 6, 3)})


@fixture
def keras_mobile_net(folder):
    """A stem, two inverted residual blocks and a classifier, as MobileNetV2 has them."""

    def normalized(layer, x):
        return layers.BatchNormalization()(layer(x))

    def block(x, strides):
        x = layers.ReLU(6)(normalized(layers.Conv2D(16, 1, use_bias=False), x))
        x = layers.ZeroPadding2D(1 if strides == 1 else ((0, 1), (0, 1)))(x)
        x = layers.ReLU(6)(normalized(layers.DepthwiseConv2D(3, strides, use_bias=False), x))
        return normalized(layers.Conv2D(8, 1, use_bias=False), x)

    image = keras.Input([16, 16, 3], name="image")
    x = layers.ReLU(6)(normalized(layers.Conv2D(8, 3, 2, "same", use_bias=False), image))
    x = block(x, 2)
    x = layers.GlobalAveragePooling2D()(x + block(x, 1))
    classes = layers.Dense(5, activation="softmax")(x)
    export(folder, image, classes, {"image": 8 * real(2, 16, 16, 3)})


@fixture
def keras_transformer(folder):
    tokens = keras.Input([6], dtype="int32", name="tokens")
    x = layers.Embedding(20, 8)(tokens) + real(6, 8)
    for _ in range(2):
        y = layers.LayerNormalization()(x)
        x = x + layers.MultiHeadAttention(2, 4)(y, y, use_causal_mask=True)
        y = layers.LayerNormalization()(x)
        x = x + layers.Dense(8)(layers.Dense(16, activation="gelu")(y))
    logits = layers.Dense(20)(layers.LayerNormalization()(x))
    export(folder, tokens, logits, {"tokens": whole(20, 2, 6)})


@fixture
def keras_int8_attention(folder):
    """Keras multiplies integers where it knows the length, and otherwise floats."""
    inputs = {"fixed": keras.Input([3, 8], name="fixed"), "free": keras.Input([None, 8], name="free")}
    attention, dense = layers.MultiHeadAttention(2, 4, bias_initializer="he_normal"), layers.Dense(5, "relu")
    model = keras.Model(inputs, {key: dense(attention(x, x)) for key, x in inputs.items()})
    model.quantize("int8")
    model.export(folder, verbose=False)
    record(folder, {"fixed": real(2, 3, 8), "free": real(2, 4, 8)})


@large
def keras_click_model(folder):
    city = keras.Input([1], dtype="string", name="city")
    item = keras.Input([1], dtype="int64", name="item")
    price = keras.Input([1], name="price")
    with text_file("cities.txt", ["Oslo", "Lima", "東京"]) as path:
        cities = layers.StringLookup(vocabulary=path, num_oov_indices=2)
        parts = [
            layers.Flatten()(layers.Embedding(5, 3)(cities(city))),
            layers.IntegerLookup(vocabulary=[10, 2**40], output_mode="one_hot")(item),
            layers.Hashing(7, output_mode="multi_hot")(item),
            layers.Hashing(7, salt=[3, 5], output_mode="count")(city),
            layers.HashedCrossing(6, output_mode="one_hot")((city, item)),
            layers.Discretization([0.0, 0.5], output_mode="one_hot")(price),
            layers.Normalization(mean=0.2, variance=3.0)(price),
        ]
        x = layers.concatenate([ops.cast(part, "float32") for part in parts])
        click = layers.Dense(1, activation="sigmoid")(x * layers.Dense(x.shape[-1])(x) + x)
        inputs = {"city": [["東京"], ["Rome"]], "item": np.array([[2**40], [3]]), "price": real(2, 1)}
        export(folder, [city, item, price], click, inputs)


@large
def keras_recurrent_layers(folder):
    frames = keras.Input([None, 6, 6, 2], name="frames")
    x = layers.ConvLSTM2D(3, 3, return_sequences=True)(frames)
    x = layers.Masking()(layers.Reshape([-1, 48])(x))
    x, *state = layers.LSTM(4, return_sequences=True, return_state=True, go_backwards=True)(x)
    y = layers.RNN([layers.SimpleRNNCell(4), layers.GRUCell(4)], return_sequences=True)(x)
    y = layers.AdditiveAttention()([y, x]) + layers.Attention(use_scale=True)([y, x])
    y = layers.GroupQueryAttention(2, 4, 2)(y, x)
    y = layers.LSTM(4)(y, initial_state=state)
    export(folder, frames, y, {"frames": real(2, 3, 6, 6, 2)})


@large
def keras_image_layers(folder):
    image = keras.Input([10, 12, 3], name="image")
    volume = ops.reshape(image, [-1, 5, 4, 6, 3])
    line = ops.reshape(image, [-1, 120, 3])
    methods = ["nearest", "bilinear", "bicubic", "lanczos3", "lanczos5"]
    on_image = [
        *[layers.Resizing(7, 15, interpolation=method) for method in methods],
        layers.Resizing(5, 5, antialias=True, crop_to_aspect_ratio=True),
        layers.CenterCrop(4, 4),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.UpSampling2D(3),
        layers.Conv2D(6, 3, groups=3),
        layers.DepthwiseConv2D(3, depth_multiplier=2, strides=2),
        layers.Conv2DTranspose(2, 3, strides=3),
        layers.AveragePooling2D(3, 2, "same"),
        layers.GroupNormalization(3),
        layers.RMSNormalization(),
        layers.UnitNormalization(),
        layers.PReLU("glorot_uniform", shared_axes=[1, 2]),
        layers.RandomRotation(0.1),
        layers.AutoContrast((-1, 1)),
        layers.Cropping2D(1),
        layers.ZeroPadding2D(((0, 1), (2, 0))),
    ]
    on_volume = [
        layers.Conv3D(2, 2, strides=2, padding="same"),
        layers.Conv3DTranspose(2, 2, strides=2),
        layers.MaxPooling3D(),
        layers.AveragePooling3D(2),
        layers.UpSampling3D(),
    ]
    on_line = [
        layers.Conv1D(2, 3, padding="causal", dilation_rate=4),
        layers.Conv1DTranspose(2, 4, strides=2),
        layers.SeparableConv1D(2, 3),
        layers.STFTSpectrogram(frame_length=16, frame_step=8, window=None),
        *[layers.Activation(name) for name in ["mish", "celu", "log_sigmoid", "sparsemax", "selu"]],
    ]
    pairs = [(image, on_image), (volume, on_volume), (line, on_line)]
    outputs = {layer.name: layer(x) for x, some in pairs for layer in some}
    export(folder, image, outputs, {"image": real(2, 10, 12, 3)})


@large
def keras_mixed_precision(folder):
    wave = keras.Input([800], name="wave")
    x = layers.MelSpectrogram(128, 64, sampling_rate=8000, num_mel_bins=8)(wave) / 40
    outputs = {
        policy: ops.cast(layers.Dense(3, dtype=policy)(x), policy.removeprefix("mixed_"))
        for policy in ["mixed_float16", "mixed_bfloat16", "float64"]
    }
    outputs["float64"] = ops.cast(outputs["float64"], "float32")
    export(folder, wave, outputs, {"wave": real(2, 800)})


@large
def keras_quantized(folder):
    tokens = keras.Input([4], dtype="int32", name="tokens")
    x = layers.Dense(8)(layers.Embedding(20, 8)(tokens))
    model = keras.Model(tokens, layers.EinsumDense("abc,cde->abde", [4, 2, 3])(x))
    model.quantize("int8")
    model.export(folder, verbose=False)
    record(folder, {"tokens": whole(20, 2, 4)})


@large
def keras_frozen_lstm(folder):
    """Frozen as TensorFlow 2 does it, with tensor lists inside first-generation loops."""
    recurrent = layers.Bidirectional(layers.LSTM(3, return_sequences=True))
    model = keras.Sequential([layers.Embedding(9, 4, mask_zero=True), recurrent, layers.GRU(2)])
    tokens = tf.constant([[3, 8, 1, 0], [7, 0, 0, 0]])
    model(tokens)
    choose = lambda x: tf.cond(tf.size(x) > 0, lambda: model(x), lambda: tf.zeros([0, 2]))
    traced = tf.function(choose).get_concrete_function(tf.TensorSpec([None, None], tf.int32))
    frozen = convert_variables_to_constants_v2(traced)
    tf.io.write_graph(frozen.graph, str(folder), "frozen.pb", as_text=False)
    write_calls(folder, [({}, {"x:0": tokens}, {"Identity:0": frozen(tokens)[0]})])


def application(name, size):
    def export_application(folder):
        image = keras.Input([size, size, 3], name="image")
        base = getattr(keras.applications, name)(weights=None, include_top=False, input_tensor=image)
        export(folder, image, base.output, {"image": 128 + 127 * real(1, size, size, 3)})

    export_application.__name__ = name
    large(export_application)


application("MobileNetV3Small", 64)
application("EfficientNetV2B0", 64)
application("ConvNeXtTiny", 32)
