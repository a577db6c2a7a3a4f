"""Operators and options that today's converter from TensorFlow does not write."""

import numpy as np

from tflite_cases.building import built, case, ints, scalar
from tflite_cases.recording import add, floats, levels, random


@case()
def early_forms(b):
    x, n = b.input(floats(1, 4, 4, 2), name="7"), b.input(ints(7, -7, 9), name="3")
    b.op("RESHAPE", [x], None, "ReshapeOptions", newShape=[8, -1])
    b.op(
        "L2_POOL_2D",
        [x],
        None,
        "Pool2DOptions",
        strideW=2,
        strideH=1,
        filterWidth=3,
        filterHeight=2,
    )
    b.op(
        "DEPTHWISE_CONV_2D",
        [x, floats(1, 2, 2, 4), floats(4)],
        None,
        "DepthwiseConv2DOptions",
        strideW=1,
        strideH=2,
        depthMultiplier=2,
    )
    b.op("SOFTMAX", [x], None, "SoftmaxOptions", beta=0.5)
    b.op("SUM", [x, ints(1, -3, 2)], None, "ReducerOptions")
    b.op("TRANSPOSE", [x, ints(0, -1, 1, 2)])
    b.op("FAKE_QUANT", [x], None, "FakeQuantOptions", min=-0.7, max=0.9, numBits=4)
    b.op(
        "STRIDED_SLICE",
        [x, ints(0, 1, 2, 0), ints(1, 2, 2, 1), ints(1, 1, 1, 1)],
        None,
        "StridedSliceOptions",
        offset=True,
    )
    b.op("DYNAMIC_UPDATE_SLICE", [x, floats(1, 2, 3, 1), ints(0, -1, 3, 1)])
    b.op("L2_NORMALIZATION", [b.input(floats(2, 3, scale=1e-7))], None, "L2NormOptions")
    b.op("PRELU", [x, floats(4, 1, 2)])
    b.op("RELU_0_TO_1", [x])
    b.op("ADD_N", [x, x, x])
    b.op(
        "SPARSE_TO_DENSE", [ints(3, 0), ints(5), floats(2), scalar(9)], None, "SparseToDenseOptions"
    )
    b.op("DIV", [n, ints(2)], [b.output(dtype="int32")], "DivOptions")
    b.op("ARG_MIN", [x, ints(-2)], [b.output(dtype="int32")], "ArgMinOptions", outputType=2)


@case()
def loose_shapes(b):
    indices, shape = np.int32([[1, 0], [0, 1]]), ints(2, 2, dtype=np.int64)
    inputs = [indices, shape, b.input(floats(2)), floats(1)]
    b.op("SPARSE_TO_DENSE", inputs, None, "SparseToDenseOptions")
    x = b.input(levels(2, 4), scale=1 / 32, zero=3)
    weights = b.constant(levels(3, 4), scale=1 / 512)
    bias = b.constant(levels(1, 3, dtype=np.int32, most=3000), scale=1 / 16384)
    output = b.output(dtype="int8", scale=1 / 64)
    b.op("FULLY_CONNECTED", [x, weights, bias], [output], "FullyConnectedOptions")
    inputs = [b.input(floats(2, 4)), floats(3, 4), floats(3, 1)]
    b.op("FULLY_CONNECTED", inputs, None, "FullyConnectedOptions")


@case("int8", "uint8")
def close_comparisons(b, dtype):
    every = np.arange(256).astype(dtype)
    x = b.input(every[::5, None], scale=0.0023, zero=9)
    y = b.input(every[::3], scale=0.0171, zero=21)
    for name in ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]:
        b.op(name, [x, y], [b.output(dtype="bool")])


@case()
def seeded_random(b):
    logits, seeds = b.input(floats(2, 4)), dict(seed=3, seed2=5)
    b.op("RANDOM_UNIFORM", [ints(2, 4)], None, "RandomOptions", **seeds)
    b.op("RANDOM_STANDARD_NORMAL", [ints(2, 4)], None, "RandomOptions", **seeds)
    b.op(
        "MULTINOMIAL",
        [logits, scalar(6, np.int32)],
        [b.output(dtype="int64")],
        "RandomOptions",
        **seeds,
    )


@case("fast", "fast, two classes", "regular", "fast, uint8", "regular, uint8")
def detection(b, variant):
    count = 40
    if "uint8" in variant:
        boxes = b.input(levels(1, count, 4, dtype=np.uint8), scale=1 / 64, zero=128)
        scores = b.input(levels(1, count, 4, dtype=np.uint8) // 32 * 32, scale=1 / 256)
    else:
        boxes = b.input(floats(1, count, 6, scale=2))
        scores = b.input(
            random.permutation(count * 4).reshape(1, count, 4).astype(np.float32) / 160
        )
    anchors = np.concatenate([np.abs(floats(count, 2)), np.full((count, 2), 0.5, np.float32)], 1)
    if "uint8" in variant:
        anchors = b.constant(np.uint8(anchors * 128), scale=1 / 128)
    options = dict(
        y_scale=10.0,
        x_scale=8.0,
        h_scale=5.0,
        w_scale=4.0,
        nms_score_threshold=0.75,
        nms_iou_threshold=0.3,
    )
    # The fast form leaves the rows after the last detection unset.
    options.update(
        max_detections=30 if "regular" in variant else 6,
        num_classes=3,
        max_classes_per_detection=1 + ("two" in variant),
    )
    if "regular" in variant:
        options.update(use_regular_nms=True, detections_per_class=6)
    b.op(
        "TFLite_Detection_PostProcess",
        [boxes, scores, anchors],
        [b.output() for _ in range(4)],
        custom=options,
    )


@case()
def audio(b):
    options = dict(window_size=32, stride=16, magnitude_squared=True)
    spectrogram = b.op("AudioSpectrogram", [b.input(floats(64, 1))], custom=options)
    options = dict(
        upper_frequency_limit=4000,
        lower_frequency_limit=20,
        filterbank_channel_count=6,
        dct_coefficient_count=4,
    )
    b.op("Mfcc", [spectrogram, ints(8000)], custom=options)


@case(xnnpack=True)
def mediapipe_layers(b):
    x = b.input(floats(1, 4, 6, 2))
    for padding, size in [(1, [8, 12]), (2, [9, 13])]:
        inputs = [x, floats(3, 3, 3, 2), floats(3)]
        b.op(
            "Convolution2DTransposeBias",
            inputs,
            [b.output([1, *size, 3])],
            custom=ints(padding, 2, 2),
        )
    pooling = ints(1, 2, 2, 2, 2, 0, 0, 0, 0, 0)
    distinct = b.input(random.permutation(48).reshape(1, 4, 6, 2).astype(np.float32))
    maxima, places = b.output([1, 2, 3, 2]), b.tensor([1, 2, 3, 2])
    b.op("MaxPoolingWithArgmax2D", [distinct], [maxima, places], custom=pooling)
    b.op("MaxUnpooling2D", [maxima, places], [b.output([1, 4, 6, 2])], custom=pooling)


def mediapipe_crops(b):
    """The interpreter lacks these. The crop is a quarter turn, and the image is 10 y + x."""
    landmarks = b.input(np.float32([[[3, 1, 7], [3, 5, 8], [1, 3, 9]]]))
    image = b.input(np.float32(np.add.outer(np.arange(6) * 10, np.arange(5))).reshape(1, 6, 5, 1))
    size = dict(output_width=2, output_height=2)
    options = dict(
        subset_idxs=[0, 1, 2],
        left_rotation_idx=0,
        right_rotation_idx=1,
        target_rotation_radians=0.0,
    )
    matrix = b.op(
        "Landmarks2TransformMatrix",
        [landmarks],
        custom=dict(scale_x=1.5, scale_y=1.0, **size, **options),
        version=2,
    )
    b.op("TransformTensorBilinear", [image, matrix], custom=size, version=2)
    b.op("TransformLandmarks", [np.float32([[[1, 1, 4], [0, 2, 6]]]), matrix], custom={}, version=2)
    b.op("Resampler", [image, np.float32([[[[1.5, 2.25], [4.5, 1], [-2, 0]]]])], custom={})


crops = built("mediapipe_crops", mediapipe_crops)
ANSWERS = [
    [[[0, -1, 0, 3], [3, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]],
    [[[[12], [42]], [[11], [41]]]],
    [[[2, 3, 4], [1, 0, 6]]],
    [[[[24], [7], [0]]]],
]
add("mediapipe_crops", crops.file(), [(crops.feeds, [np.float32(each) for each in ANSWERS])])
