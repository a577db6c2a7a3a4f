"""The layers other than the recurrent, attention and preprocessing ones. Each is one output."""

import numpy as np

from keras_cases.recording import case, only_in_keras2, trains
from models.recording import real

FIRST = {"data_format": "channels_first"}


def side_by_side(keras, shape, layers, declared=None):
    x = keras.Input(declared or shape)
    return keras.Model(x, [layer(x) for layer in layers]), [4 * real(2, *shape)]


def with_masks(keras, merges):
    """Each input has steps of zeros of its own. The mean after a merge shows its mask."""
    L = keras.layers
    inputs = [keras.Input((4, 2)), keras.Input((4, 2))]
    a, b = [L.Masking()(each) for each in inputs]
    merged = [merge(pair) for merge in merges for pair in ([a, b], [a, inputs[1]])]
    values = [real(2, 4, 2), real(2, 4, 2)]
    values[0][:, 2:] = values[1][:, 1::2] = 0
    return keras.Model(inputs, merged + [L.GlobalAveragePooling1D()(each) for each in merged]), values


@case()
@trains
def activations(keras):
    names = """celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh leaky_relu
        linear log_sigmoid log_softmax mish relu relu6 selu sigmoid silu soft_shrink softmax softplus
        softsign sparse_plus sparse_sigmoid sparsemax squareplus tanh tanh_shrink""".split()
    L = keras.layers
    layers = [L.ReLU(1.5, 0.2, 0.5), L.ReLU(6), L.LeakyReLU(0.1), L.ELU(0.4), L.Softmax(1)]
    layers += [L.Softmax([1, 2]), L.PReLU(shared_axes=1), *map(L.Activation, names)]
    return side_by_side(keras, (2, 4), layers)


@case("keras2_h5")
def older_settings(keras):
    L = keras.layers
    functions = ["hard_sigmoid", "swish", "gelu", L.PReLU()]
    layers = [L.ThresholdedReLU(0.5), L.BatchNormalization(1), L.SpatialDropout2D(0.5)]
    layers += [L.DepthwiseConv2D(2), L.SeparableConv2D(2, 2), L.Conv2DTranspose(1, 2)]
    return side_by_side(keras, (3, 2, 2), layers + [L.Activation(each) for each in functions])


@case()
@trains
def sequences(keras):
    L = keras.layers
    layers = [
        L.Conv1D(3, 3, padding="causal", dilation_rate=2),
        L.Conv1D(2, 2, 2, "same", groups=2, activation="relu"),
        L.Conv1DTranspose(2, 2, 3),
        L.DepthwiseConv1D(2, 2, dilation_rate=2, depth_multiplier=2),
        L.SeparableConv1D(3, 2),
        L.MaxPooling1D(3, 2, "same"),
        L.AveragePooling1D(2),
        L.GlobalMaxPooling1D(),
        L.ZeroPadding1D((1, 2)),
        L.Cropping1D((2, 0)),
        L.UpSampling1D(2),
        L.Reshape((-1, 2)),
        L.Permute((2, 1)),
        L.Flatten(),
        L.EinsumDense("...c,cde->...de", (2, 3), bias_axes="d"),
        lambda x: L.RepeatVector(2)(L.GlobalAveragePooling1D()(x)),
    ]
    return side_by_side(keras, (5, 4), layers, (None, 4))


@case()
@trains
def images(keras):
    L = keras.layers
    interpolations = ["nearest", "bilinear", "bicubic", "lanczos3"]
    layers = [
        L.Conv2D(3, (2, 3), (2, 1), "same"),
        L.Conv2DTranspose(1, 3, 2, "same", output_padding=0),
        L.Conv2DTranspose(1, 2, dilation_rate=2),
        L.SeparableConv2D(3, 2, 2, depth_multiplier=2),
        L.AveragePooling2D(3, 2, "same"),
        L.GlobalAveragePooling2D(keepdims=True),
        L.Cropping2D(((1, 0), (1, 2))),
        *[L.UpSampling2D((2, 1), interpolation=each) for each in interpolations],
    ]
    return side_by_side(keras, (3, 4, 2), layers, (None, None, 2))


@case()
def channels_first(keras):
    L = keras.layers
    layers = [
        L.Conv2D(2, 2, **FIRST),
        L.DepthwiseConv2D(2, **FIRST),
        L.MaxPooling2D(2, **FIRST),
        L.AdaptiveMaxPooling2D((2, 3), **FIRST),
        L.AdaptiveAveragePooling2D((4, 2), **FIRST),
        L.ZeroPadding2D((0, 1), **FIRST),
        L.UpSampling2D((1, 2), interpolation="bilinear", **FIRST),
        L.Flatten(**FIRST),
    ]
    return side_by_side(keras, (2, 3, 5), layers)


@case()
def volumes(keras):
    L = keras.layers
    layers = [L.Conv3D(2, 2, groups=2), L.Conv3DTranspose(1, 2, (1, 2, 1)), L.MaxPooling3D(2)]
    layers += [L.GlobalMaxPooling3D(), L.Cropping3D((0, 1, 0)), L.UpSampling3D((1, 1, 2))]
    return side_by_side(keras, (2, 3, 2, 2), layers)


@case()
@trains
def normalization(keras):
    L = keras.layers
    clipping = {"rmax": 1.5, "dmax": 0.1}
    layers = [
        L.BatchNormalization(momentum=0.5),
        L.BatchNormalization(center=False, scale=False),
        L.BatchNormalization(1, momentum=0.5),
        L.BatchNormalization(trainable=False),
        L.BatchNormalization(renorm=True, renorm_clipping=clipping, momentum=0.6, renorm_momentum=0.7),
        L.LayerNormalization([-1, 1]),
        L.LayerNormalization(rms_scaling=True),
        L.GroupNormalization(2),
        L.GroupNormalization(-1, 1),
        L.RMSNormalization(),
        L.UnitNormalization([1, 2]),
    ]
    return side_by_side(keras, (2, 2, 4), layers)


@case()
@trains
def masked_statistics(keras):
    layers = [keras.layers.Masking(), keras.layers.BatchNormalization(momentum=0.5)]
    x = real(2, 3, 2)
    x[0, 1:] = 0
    return keras.Sequential([keras.Input((3, 2)), *layers]), [x]


@case("keras3", "keras3_h5")
@trains
def spectral(keras):
    layer = keras.layers.SpectralNormalization(keras.layers.Dense(3, use_bias=False), 2)
    return keras.Sequential([keras.Input((4,)), layer]), [real(2, 4)]


@case()
@trains
def seeded_noise(keras):
    L = keras.layers
    dropout = L.Dropout(0.3, seed=1)
    layers = [L.Dropout(0.4, (None, 1, 4), seed=2), L.SpatialDropout1D(0.5, seed=3)]
    layers += [L.AlphaDropout(0.3, seed=4), L.GaussianNoise(0.3, seed=5), L.GaussianDropout(0.3, seed=6)]
    return side_by_side(keras, (3, 4), [*layers, lambda x: dropout(dropout(x))])


@case()
def embeddings(keras):
    ids = keras.Input((3,), dtype="int32")
    tied = keras.layers.ReversibleEmbedding(5, 2, logit_soft_cap=2.0)
    untied = keras.layers.ReversibleEmbedding(5, 2, tie_weights=False)
    low_rank = keras.layers.Dense(2, lora_rank=1)(keras.layers.Embedding(5, 3, lora_rank=1)(ids))
    outputs = [low_rank, *[each(each(ids), reverse=True) for each in (tied, untied)]]
    return keras.Model(ids, outputs), [np.int32([[0, 4, -1], [2, 1, 3]])]


@case()
def merges(keras):
    L = keras.layers
    inputs = a, b, c = [keras.Input(shape) for shape in [(2, 3), (3,), (3, 2)]]
    outputs = [merge()([a, b]) for merge in (L.Add, L.Subtract, L.Multiply, L.Average, L.Minimum)]
    outputs += [L.Dot(-1)([b, b]), L.Dot((2, 1), normalize=True)([a, b]), L.Dot((1, 2))([a, c])]
    return keras.Model(inputs, outputs), [real(2, *each.shape[1:]) for each in inputs]


@case()
def masked_merges(keras):
    L = keras.layers
    return with_masks(keras, [L.Add(), L.Multiply(), L.Maximum(), L.Concatenate(), L.Concatenate(1)])


@case("keras2_h5")
@only_in_keras2
def older_masked_merges(keras):
    return with_masks(keras, [keras.layers.Multiply(), keras.layers.Concatenate()])


@case("keras2_h5")
@only_in_keras2
def dropped_from_keras3(keras):
    L = keras.layers
    layers = [L.BatchNormalization([1, 3]), L.UpSampling2D((1, 2), interpolation="gaussian")]
    layers += [L.Conv1D(2, 2), L.LayerNormalization([2, 1])]
    for options in ({}, FIRST):
        layers.append(L.LocallyConnected2D(2, 2, **options))
        layers += [L.LocallyConnected2D(2, 2, 2, "same", implementation=i, **options) for i in (2, 3)]
    return side_by_side(keras, (2, 3, 2), layers)
