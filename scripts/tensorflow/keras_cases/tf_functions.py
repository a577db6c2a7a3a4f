"""TensorFlow's functions in Keras 2 models."""

import numpy as np
import tensorflow as tf

from keras_cases.operations import each, expressions, kernel
from keras_cases.recording import case
from models.recording import real


@expressions("keras2_h5")
def math(keras, x, y, m, i, n, h):
    return [
        *[x + 1, 1.0 - x, 2 / y, x**2, -x, abs(x), x // y, x % y, h * [0.1, 0.2, 0.3], i / 2],
        *[(x > 0) & (y <= 0.5), (x < 0) ^ (y >= 0.5), i & n, tf.constant([1.0, 2.0, 3.0]) * x],
        *each(tf.math, "acos asin atan atanh ceil cos cosh erf exp expm1 floor log log1p", y),
        *each(tf.math, "log_sigmoid reciprocal round rsqrt sigmoid sign sin softplus sqrt", y),
        *each(tf.math, "square tan tanh is_nan reciprocal_no_nan cumsum argmax l2_normalize", x),
        *each(tf.math, "atan2 divide divide_no_nan maximum minimum squared_difference", x, y),
        *each(tf.math, "reduce_sum reduce_mean reduce_prod reduce_max reduce_min argmin", i, 1),
        *each(tf.math, "reduce_mean reduce_std reduce_variance reduce_logsumexp", x, [1, 2]),
        *each(tf.math, "reduce_euclidean_norm count_nonzero", x, -1, True),
        tf.reduce_any(x > 1, 1),
        tf.compat.v1.reduce_sum(x, reduction_indices=[1], keep_dims=True),
        tf.add_n([x, y, x]),
        tf.clip_by_value(x, -1.0, y),
        tf.clip_by_norm(x, 1.0, [2]),
        tf.norm(x, axis=1),
        tf.norm(x, 1, keepdims=True),
        *tf.math.top_k(x, 2),
        tf.matmul(x, y, transpose_b=True),
        tf.linalg.matvec(m, x[..., 0], transpose_a=True),
        tf.tensordot(x, kernel(3, 2), 1),
        *each(tf.linalg, "matrix_transpose trace diag_part det", m),
    ]


@expressions("keras2")
def arrays(keras, x, y, v, n):
    return [
        *[x[:, 0], x[:, None, ::-1], tf.slice(x, [0, 1, 1], [-1, 1, -1])],
        tf.strided_slice(x, [0, 1], [2, 0], [1, -1], end_mask=2),
        tf.reshape(x, [tf.shape(x)[0], -1]),
        tf.reshape(x, [tf.shape(x)[0], tf.shape(x)[2], tf.shape(x)[1]]),
        tf.gather(v, [3, 1], axis=1),
        tf.gather(tf.constant([1.0, 2.0, 4.0]), n),
        tf.where(x > 0, 1.0, 0.0),
        tf.where(x > 0, x, 0),
        tf.compat.v1.where(v[:, 0] > 0, x, y),
        tf.squeeze(tf.expand_dims(x, 1), 1),
        tf.transpose(x, [0, 2, 1]),
        tf.reverse(x, [1]),
        keras.backend.batch_flatten(x),
        tf.roll(x, 1, 2),
        tf.concat([x, y], -1),
        tf.stack([x], 1),
        *tf.unstack(x, axis=1),
        *tf.split(v, [1, -1, 1], 1),
        *tf.split(v, 2, -1),
        tf.tile(v, [1, 2]),
        tf.repeat(v, 2, 1),
        tf.pad(v, [[0, 0], [1, 0]], constant_values=2.0),
        tf.pad(v, [[0, 0], [1, 2]], "SYMMETRIC"),
        *each(tf, "sort argsort", v, -1, "DESCENDING"),
        tf.one_hot(n, 3),
        tf.one_hot(n, 3, 2.0, -1.0, 1),
        *each(tf, "ones_like zeros_like identity stop_gradient convert_to_tensor", n),
        tf.cast(x * 3, tf.int32),
    ]


@expressions("keras2_h5")
def neural(keras, x, y, image):
    small = image[:, :2, :2]
    return [
        *each(tf.nn, "relu relu6 elu selu softsign leaky_relu gelu silu crelu softmax l2_loss", x),
        *each(keras.activations, "hard_sigmoid mish", x),
        tf.nn.log_softmax(x, 1),
        tf.nn.bias_add(x, [1.0, 2.0, 3.0]),
        tf.nn.batch_normalization(x, *tf.nn.moments(x, [1], keepdims=True), None, y, 1e-3),
        tf.nn.sigmoid_cross_entropy_with_logits(y, x),
        keras.losses.binary_crossentropy(y, tf.sigmoid(x)),
        keras.losses.categorical_crossentropy(y, x, from_logits=True, axis=1),
        keras.losses.sparse_categorical_crossentropy(tf.argmax(y, -1), tf.nn.softmax(x)),
        tf.nn.conv1d(x, kernel(2, 3, 1), 1, "SAME"),
        tf.nn.conv2d(image, kernel(3, 3, 3, 1), [1, 2, 2, 1], [[0, 0], [1, 0], [0, 1], [0, 0]]),
        tf.nn.depthwise_conv2d(image, kernel(3, 3, 3, 1), [1, 1, 1, 1], "VALID"),
        tf.nn.max_pool2d(image, 2, 2, "VALID"),
        tf.nn.avg_pool(image, [1, 3, 3, 1], [1, 2, 2, 1], "SAME"),
        tf.nn.depth_to_space(tf.nn.space_to_depth(image, 2)[..., :4], 2),
        tf.image.resize(image, (2, 3)),
        tf.image.convert_image_dtype(tf.cast(small * 255, tf.uint8), tf.float32),
        *each(tf.image, "flip_left_right flip_up_down transpose rot90 rgb_to_grayscale", small),
        *each(tf.image, "rgb_to_hsv per_image_standardization", small),
        tf.image.crop_to_bounding_box(image, 1, 2, 2, 1),
        tf.image.pad_to_bounding_box(small, 1, 0, 3, 2),
        tf.image.extract_patches(image[..., :1], [1, 2, 2, 1], [1, 2, 2, 1], [1] * 4, "VALID"),
    ]


@case("keras2", "keras2_h5")
def between_layers(keras):
    """The op drops a mask, and takes several of Keras 3's, which changes the order of the layers."""
    ids = keras.Input((3,), dtype="int32")
    rows = keras.layers.Embedding(3, 2, mask_zero=True)(ids)
    first = tf.transpose(tf.transpose(keras.layers.Dense(2)(rows), [0, 1, 2]), [0, 1, 2])
    second = tf.math.l2_normalize(keras.layers.Dense(3)(rows), -1)
    means = [keras.layers.GlobalAveragePooling1D()(each) for each in (first, second)]
    return keras.Model(ids, means), [np.int32([[1, 2, 0]])]


@case("keras2_h5")
def nodes(keras):
    """As TensorFlow wrote ops until 2.3."""
    from tf_keras.src.engine.base_layer import TensorFlowOpLayer

    def node(op, inputs, constants, **attr):
        count = len(tf.nest.flatten(inputs)) + len(constants)
        attr = {"T": {"type": "DT_FLOAT"}, **attr}
        node_def = {"name": op, "op": op, "input": [f"i{k}" for k in range(count)], "attr": attr}
        return TensorFlowOpLayer(node_def, op, constants)(inputs)

    x = keras.Input((2, 3))
    scaled = node("Mul", [x], {0: np.float32(2)})
    joined = node("ConcatV2", [scaled, x], {2: np.int32(-1)}, N={"i": "2"})
    bounds = {1: np.int32([0, 1]), 2: np.int32([0, 2]), 3: np.int32([1, 1])}
    masks = {"begin_mask": {"i": "1"}, "end_mask": {"i": "1"}, "shrink_axis_mask": {"i": "2"}}
    row = node("StridedSlice", [joined], bounds, Index={"type": "DT_INT32"}, **masks)
    mean = node("Mean", [keras.layers.Dense(2)(row)], {1: np.int32(1)}, keep_dims={"b": True})
    return keras.Model(x, [row, mean]), [real(2, 2, 3)]
