"""Writes tests/fixtures/network-ops.jsonl: what TensorFlow's network and image ops give.

Inputs follow a formula that tests/api/support/waves.ts repeats, and a result is recorded as a few
samples and a checksum, so the file stays small. Gradients are those of output 0.
"""

import json
import os
import pathlib

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
import tensorflow as tf

OUTPUT = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/network-ops.jsonl"
SAMPLES = 8
UPSTREAM_SEED = 20


def wave(shape, seed):
    index = np.arange(int(np.prod(shape)), dtype=np.float64)
    return np.sin(index * index * 0.37 + index * 1.3 + seed + 0.5).astype(np.float32).reshape(shape)


def x(*shape, shift=0):
    return {"shape": shape, "shift": shift}


def given(values, dtype="int32"):
    return {"values": values, "dtype": dtype}


def real(values):
    return given(values, "float32")


def summarize(tensor):
    flat = np.asarray(tensor, np.float64).ravel()
    count = min(SAMPLES, flat.size)
    samples = [flat[i * flat.size // count] for i in range(count)]
    numbers = [*samples, flat @ wave([flat.size], 0) / np.sqrt(max(flat.size, 1))]
    return {"shape": list(np.shape(tensor)), "numbers": [float(f"{v:.6g}") for v in numbers]}


def record(op, inputs, wrt=(), outputs=None, **attrs):
    tensors = {
        name: tf.constant(wave(spec["shape"], seed) + np.float32(spec["shift"]))
        if "shape" in spec
        else tf.constant(spec["values"], spec["dtype"])
        for seed, (name, spec) in enumerate(inputs.items())
    }
    sources = [tensors[name] for name in wrt]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        results = tf.nest.flatten(getattr(tf.raw_ops, op)(**tensors, **attrs))[:outputs]
    gradients = []
    if sources:
        upstream = tf.constant(wave(results[0].shape, UPSTREAM_SEED))
        gradients = tape.gradient(results[0], sources, upstream)
    return {
        "op": op,
        "inputs": inputs,
        "attrs": attrs,
        "outputs": [summarize(result) for result in results],
        "gradients": {name: summarize(tf.convert_to_tensor(g)) for name, g in zip(wrt, gradients)},
    }


def every(op, inputs, **attrs):
    """With the gradient for every input that follows the formula."""
    return record(op, inputs, [name for name in inputs if "shape" in inputs[name]], **attrs)


def spatial(*sizes):
    return [1, *sizes, 1]


def activations():
    for op in ["Relu", "Relu6", "Elu", "Selu", "Softplus", "Softsign", "LeakyRelu"]:
        yield every(op, {"features": x(3, 5)})
    for op in ["ReluGrad", "LeakyReluGrad", "SoftplusGrad"]:
        yield every(op, {"gradients": x(3, 5), "features": x(3, 5)})
    for op in ["EluGrad", "SeluGrad"]:
        yield every(op, {"gradients": x(3, 5), "outputs": x(3, 5)})
    for op in ["Softmax", "LogSoftmax"]:
        yield every(op, {"logits": x(2, 3, 13)})
    yield every("BiasAdd", {"value": x(2, 3, 4), "bias": x(3)}, data_format="NCHW")
    yield every("BiasAddGrad", {"out_backprop": x(2, 3, 4)})
    yield every("SoftmaxCrossEntropyWithLogits", {"features": x(5, 7), "labels": x(5, 7, shift=1)})
    yield every("SparseSoftmaxCrossEntropyWithLogits", {"features": x(3, 7), "labels": given([6, 0, 2])})


def convolutions():
    for image, window, stride, padding in [
        ((2, 20, 21, 1), (5, 5, 1, 8), 1, "VALID"),
        ((3, 13, 12, 8), (3, 3, 8, 19), 1, "SAME"),
        ((2, 9, 8, 3), (3, 2, 3, 5), 2, "SAME"),
        ((2, 7, 7, 6), (1, 1, 6, 9), 1, "VALID"),
        ((1, 8, 9, 5), (2, 2, 5, 4), 3, "VALID"),
    ]:
        inputs = {"input": x(*image), "filter": x(*window)}
        yield every("Conv2D", inputs, strides=spatial(stride, stride), padding=padding)
    explicit = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 4, 1, 0, 3, 0, 0]}
    inputs = {"input": x(2, 5, 6, 3), "filter": x(3, 2, 3, 4)}
    yield every("Conv2D", inputs, strides=spatial(1, 2), **explicit)
    for channels, multiplier, stride in [(21, 1, 1), (21, 1, 2), (3, 2, 1)]:
        inputs = {"input": x(2, 7, 8, channels), "filter": x(3, 3, channels, multiplier)}
        yield every("DepthwiseConv2dNative", inputs, strides=spatial(stride, stride), padding="SAME")
    inputs = {"input": x(2, 4, 5, 6, 3), "filter": x(2, 3, 2, 3, 4)}
    yield every("Conv3D", inputs, strides=spatial(2, 1, 2), padding="SAME")
    yield record("Conv", inputs, strides=spatial(2, 1, 2), padding="SAME")
    inputs = {"input": x(2, 3, 9, 4, 4), "filter": x(3, 2, 4, 5)}
    yield record("Conv", inputs, strides=spatial(2, 1), padding="VALID", batch_dims=2)
    window = {"strides": spatial(2, 2), "padding": "SAME"}
    small, large, weights = x(2, 3, 3, 4), x(2, 6, 5, 2), x(3, 3, 2, 4)
    inputs = {"input_sizes": given([2, 6, 5, 2]), "filter": weights, "out_backprop": small}
    yield every("Conv2DBackpropInput", inputs, **window)
    inputs = {"input": large, "filter_sizes": given([3, 3, 2, 4]), "out_backprop": small}
    yield every("Conv2DBackpropFilter", inputs, **window)
    # With more than one image, TensorFlow's fused kernels repeat the first.
    inputs = {"input": x(1, 6, 5, 2), "paddings": given([[0, 0], [2, 1], [0, 3], [0, 0]]), "filter": weights}
    for mode in ["REFLECT", "SYMMETRIC"]:
        yield record("FusedPadConv2D", inputs, mode=mode, **window)
    yield record("FusedResizeAndPadConv2D", {**inputs, "size": given([9, 7])}, mode="REFLECT", **window)
    yield record("Dilation2D", {"input": large, "filter": x(2, 3, 2)}, rates=spatial(2, 1), **window)
    yield every("ExtractImagePatches", {"images": large}, ksizes=spatial(2, 3), rates=spatial(1, 2), **window)


def pools():
    window = {"ksize": spatial(3, 2), "strides": spatial(2, 1), "padding": "SAME"}
    yield every("MaxPool", {"input": x(2, 5, 6, 7)}, **window)
    yield every("AvgPool", {"value": x(2, 5, 6, 7)}, **window)
    for include in [False, True]:
        yield every("MaxPoolWithArgmax", {"input": x(2, 5, 6, 7)}, include_batch_in_index=include, **window)
    window = {"ksize": spatial(2, 3, 2), "strides": spatial(1, 2, 1), "padding": "SAME"}
    for op in ["MaxPool3D", "AvgPool3D"]:
        yield every(op, {"input": x(2, 3, 5, 4, 2)}, **window)


def normalizations():
    statistics = {"scale": x(6), "offset": x(6), "mean": x(6), "variance": x(6, shift=2)}
    for training in [False, True]:
        for layout, shape in [("NHWC", (2, 3, 4, 6)), ("NCHW", (2, 6, 3, 4))]:
            attrs = {"is_training": training, "data_format": layout, "exponential_avg_factor": 0.3}
            inputs = {"x": x(*shape), **statistics}
            yield record("FusedBatchNormV3", inputs, ["x", "scale", "offset"], 3, **attrs)
    for beta in [0.5, 0.75, 1.3]:
        yield every("LRN", {"input": x(2, 2, 3, 7)}, depth_radius=2, alpha=0.4, beta=beta)


def sequences():
    yield every("TopKV2", {"input": x(2, 3, 40), "k": given(5)})
    yield record("TopKV2", {"input": given([[3, -1, 3, 7, -1]]), "k": given(4)})
    for reverse in [False, True]:
        yield every("NthElement", {"input": x(4, 9), "n": given(2)}, reverse=reverse)
    yield record("InTopKV2", {"predictions": x(5, 4), "targets": given([0, 1, 2, 3, 9]), "k": given(2)})
    cell = {"cs_prev": x(2, 3), "h_prev": x(2, 3), "w": x(8, 12), "b": x(12)}
    cell.update(wci=x(3), wcf=x(3), wco=x(3))
    yield record("LSTMBlockCell", {"x": x(2, 5), **cell}, use_peephole=True, cell_clip=0.5)
    for op in ["BlockLSTM", "BlockLSTMV2"]:
        yield record(op, {"seq_len_max": given(4, "int64"), "x": x(4, 2, 5), **cell})
    weights = {"w_ru": x(8, 6), "w_c": x(8, 3), "b_ru": x(6), "b_c": x(3)}
    yield record("GRUBlockCell", {"x": x(2, 5), "h_prev": x(2, 3), **weights})
    for merge in [False, True]:
        inputs = {"inputs": x(12, 2, 3), "sequence_length": given([12, 7])}
        yield record("CTCGreedyDecoder", inputs, merge_repeated=merge)


def images():
    for size in [[3, 4], [11, 13]]:
        inputs = {"images": x(2, 7, 6, 5), "size": given(size)}
        for attrs in [{}, {"align_corners": True}, {"half_pixel_centers": True}]:
            for op in ["ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor"]:
                yield every(op, inputs, **attrs)
        for align in [False, True]:
            yield record("ResizeArea", inputs, align_corners=align)
    boxes = real([[0.11, 0.23, 0.7, 0.9], [0.9, -0.3, 0.21, 1.2]])
    for method, size in [("bilinear", [4, 5]), ("nearest", [4, 5]), ("bilinear", [1, 1])]:
        inputs = {"image": x(2, 7, 6, 3), "boxes": boxes, "box_ind": given([1, 0]), "crop_size": given(size)}
        yield record("CropAndResize", inputs, ["image", "boxes"], method=method, extrapolation_value=2)
    colors = {"images": x(2, 4, 5, 3, shift=1)}
    yield record("RGBToHSV", colors)
    yield record("HSVToRGB", {"images": real([[0.1, 0.5, 0.9], [0.45, 1, 0.3], [0.8, 0.2, 1]])})
    yield record("AdjustContrastv2", {**colors, "contrast_factor": real(1.7)})
    yield record("AdjustSaturation", {**colors, "scale": real(1.4)})
    yield record("AdjustHue", {"images": x(2, 4, 5, 3), "delta": real(-0.3)})
    transforms = real([[1.9, 0.7, -9.2, -0.6, 2.3, -1.1, 0.01, 0.02]])
    inputs = {**colors, "transforms": transforms, "output_shape": given([9, 11]), "fill_value": real(3)}
    for mode in ["CONSTANT", "NEAREST", "REFLECT", "WRAP"]:
        for method in ["NEAREST", "BILINEAR"]:
            yield record("ImageProjectiveTransformV3", inputs, interpolation=method, fill_mode=mode)


def detections():
    limits = {"iou_threshold": real(0.2), "score_threshold": real(-0.5)}
    inputs = {"boxes": x(30, 4), "scores": x(30), "max_output_size": given(20), **limits}
    yield record("NonMaxSuppressionV3", inputs)
    yield record("NonMaxSuppressionV4", inputs, pad_to_max_output_size=True)
    yield record("NonMaxSuppressionV5", {**inputs, "soft_nms_sigma": real(0.3)})
    limits.update(max_output_size_per_class=given(4), max_total_size=given(14))
    for classes in [1, 3]:
        inputs = {"boxes": x(2, 12, classes, 4), "scores": x(2, 12, 3), **limits}
        yield record("CombinedNonMaxSuppression", inputs, pad_per_class=classes > 1, clip_boxes=classes > 1)


def main():
    families = [activations, convolutions, pools, normalizations, sequences, images, detections]
    cases = [case for family in families for case in family()]
    OUTPUT.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases))


if __name__ == "__main__":
    main()
