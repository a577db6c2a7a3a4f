"""Models as the converter writes them, in each precision."""

import tempfile

import numpy as np
import tensorflow as tf

from tflite_cases.converting import EVERY_PRECISION, case
from tflite_cases.recording import floats, record


@case(*EVERY_PRECISION, free=[0])
def classifier(_):
    first, depthwise, pointwise = (
        floats(3, 3, 3, 8),
        floats(3, 3, 8, 2),
        floats(1, 1, 16, 64, scale=0.25),
    )
    dense, biases = floats(64, 16, scale=0.125), [floats(n) for n in (8, 16, 64, 16)]

    def compute(x):
        x = tf.pad(x, [[0, 0], [0, 1], [1, 1], [0, 0]])
        x = tf.nn.relu6(tf.nn.conv2d(x, first, 2, "VALID") + biases[0])
        x = tf.nn.relu(tf.nn.depthwise_conv2d(x, depthwise, [1, 1, 1, 1], "SAME") + biases[1])
        x = tf.nn.conv2d(tf.nn.max_pool2d(x, 2, 1, "SAME"), pointwise, 1, "SAME") + biases[2]
        return tf.reduce_mean(x, [1, 2]) @ dense + biases[3]

    return compute, [floats(1, 7, 7, 3)], [floats(3, 7, 7, 3)]


@case("float32", "dynamic range", free=[1])
def encoder(_):
    table, wide, narrow = floats(40, 32), floats(32, 32, scale=0.25), floats(32, 32, scale=0.25)
    scale, offset, bias = floats(32), floats(32), floats(32)

    def compute(ids):
        x = tf.gather(table, ids)
        x += tf.nn.softmax(tf.matmul(x, x, transpose_b=True) * 0.125) @ x
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        x = tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-3)
        return tf.nn.gelu(x @ wide + bias) @ narrow

    return compute, [np.int32([[3, 39, 0]])], [np.int32([[1, 2, 5, 8, 13]])]


@case("float32", "int8")
def activations(_):
    def compute(x, y):
        swish = x * tf.nn.relu6(x + 3) * (1 / 6)
        unary = [
            tf.sigmoid,
            tf.tanh,
            tf.nn.leaky_relu,
            tf.abs,
            tf.exp,
            tf.nn.softmax,
            tf.nn.log_softmax,
        ]
        binary = [
            x + y,
            x - y,
            tf.nn.relu(x * y),
            tf.maximum(x, y),
            tf.math.squared_difference(x, y),
        ]
        return [
            swish,
            tf.nn.gelu(x, True),
            tf.nn.l2_normalize(x, -1),
            *binary,
            *(f(x) for f in unary),
        ]

    return compute, [floats(3, 8, scale=4), floats(1, 8, scale=2)]


@case("float32", "int8")
def images(_):
    filters = [floats(3, 3, 2, 4), floats(2, 2, 2, 4), floats(5, 4, 2, 4), floats(1, 1, 2, 4)]
    grouped, bias = floats(2, 2, 2, 6), floats(2)
    image = tf.compat.v1.image

    def compute(x):
        return [
            tf.nn.relu(tf.nn.conv2d_transpose(x, filters[0], [1, 8, 9, 2], 2, "SAME") + bias),
            tf.nn.conv2d_transpose(x, filters[1], [1, 9, 10, 2], 2, "VALID"),
            tf.nn.conv2d_transpose(x, filters[2], [1, 12, 13, 2], 3, "SAME"),
            tf.nn.conv2d_transpose(x, filters[3], [1, 8, 5, 2], [2, 1], "SAME"),
            tf.nn.conv2d(x, grouped, 1, "SAME", dilations=2),
            tf.nn.avg_pool2d(x, 3, 2, "SAME"),
            tf.image.resize(x, [6, 3]),
            image.resize_bilinear(x, [5, 7], align_corners=True),
            tf.image.resize(x, [7, 3], "nearest"),
            image.resize_nearest_neighbor(x, [7, 9], align_corners=True),
            tf.nn.depth_to_space(x, 2),
            tf.space_to_batch(x, [2, 2], [[0, 0], [1, 0]]),
        ]

    return compute, [floats(1, 4, 5, 4)]


@case("float32", "int8")
def moves(_):
    def compute(x, y):
        return [
            tf.concat([x, y], 1),
            tf.stack([x, y], -1),
            *tf.split(x, [1, 3], 2),
            *tf.unstack(y),
            tf.transpose(x, [2, 0, 1]),
            x[::-1, None, 1:, -1],
            tf.pad(x, [[0, 0], [1, 0], [0, 2]]),
            tf.pad(x, [[0, 0], [1, 1], [2, 0]], "REFLECT"),
            tf.gather(x, [2, 0], axis=1),
            tf.reduce_max(x, 1),
            tf.reduce_sum(x, [0, 2], keepdims=True),
            tf.argmax(x, 2),
            tf.where(x > y, x, y),
        ]

    return compute, [floats(2, 3, 4), floats(2, 3, 4, scale=3)]


@case()
def mathematics(_):
    filter3d = floats(2, 1, 2, 2, 2)

    def compute(x, n):
        positive, ids, cube = tf.abs(x) + 1, tf.abs(n[0]) % 3, tf.reshape(x, [1, 2, 2, 2, 2])
        spectrum = tf.signal.rfft2d(x)
        unary = [
            tf.round,
            tf.floor,
            tf.math.ceil,
            tf.sign,
            tf.sin,
            tf.cos,
            tf.nn.elu,
            tf.linalg.diag,
            tf.square,
        ]
        return [
            *(f(x) for f in unary),
            *(f(positive) for f in [tf.math.log, tf.sqrt, tf.math.rsqrt]),
            *(f(x, positive) for f in [tf.divide, tf.math.floordiv, tf.math.floormod, tf.atan2]),
            *(
                f(n, 3)
                for f in [
                    tf.math.floordiv,
                    tf.math.floormod,
                    tf.bitwise.right_shift,
                    tf.bitwise.bitwise_xor,
                ]
            ),
            *(f(spectrum) for f in [tf.abs, tf.math.real, tf.math.imag]),
            *(
                getattr(tf.math, f"unsorted_segment_{f}")(x, ids, 4)
                for f in ["sum", "prod", "max", "min"]
            ),
            *tf.math.top_k(x, 3),
            *tf.unique(n[1]),
            positive**x,
            tf.cast(x, tf.int32),
            tf.bitcast(x, tf.int32),
            tf.cumsum(x, 1, exclusive=True, reverse=True),
            tf.math.segment_sum(x, [0, 0, 1, 2]),
            tf.one_hot(ids, 3, axis=0),
            tf.where((x > 0) & ~(n == 1)),
            tf.reduce_all(x < 3, 0) | tf.reduce_any(n <= -7, 1),
            tf.gather_nd(x, tf.stack([ids, ids], 1)),
            tf.gather(x, ids, batch_dims=1),
            tf.scatter_nd(ids[:, None], x, [3, 4]),
            tf.linalg.set_diag(x, x[0]),
            tf.reverse_sequence(x, ids + 1, 1),
            tf.tile(tf.reverse(x, [1]), [1, 2]),
            tf.fill(ids[:2] + 1, x[0, 0]),
            tf.range(ids[0], 5),
            tf.broadcast_to(x[0], [ids[1] + 1, 4]),
            tf.raw_ops.Bucketize(input=x, boundaries=[-1.0, 0.5]),
            tf.nn.local_response_normalization(cube[0], 1, 0.5, 0.25, 0.75),
            tf.nn.conv3d(cube, filter3d, [1] * 5, "SAME"),
            tf.nn.conv3d_transpose(cube, filter3d, [1, 4, 2, 4, 2], [1, 2, 1, 2, 1], "SAME"),
        ]

    return compute, [floats(4, 4, scale=8), np.int32(floats(4, 4, scale=8))]


@case()
def control_flow(_):
    weights = floats(3, 3)

    def compute(x, count):
        def body(i, y, seen):
            y = tf.cond(i % 2 == 0, lambda: tf.tanh(y @ weights), lambda: y + x)
            return i + 1, y, tf.concat([seen, y], 0)

        invariants = (tf.TensorShape([]), x.shape, tf.TensorShape([None, 3]))
        return tf.while_loop(lambda i, *_: i < count, body, (0, x, x), invariants)[1:]

    return compute, [floats(1, 3), np.array(3, np.int32)], [floats(1, 3), np.array(1, np.int32)]


@case("float32", "float16", "dynamic range")
def shared_by_loops(_):
    weights, bias = floats(32, 32, scale=0.25), floats(32)

    def compute(x, count):
        def layer(y):
            return tf.tanh(y @ weights + bias)

        def body(i, y):
            return i + 1, tf.cond(i % 2 == 0, lambda: layer(y), lambda: layer(y + x))

        for _ in range(2):
            x = tf.while_loop(lambda i, _: i < count, body, (0, x))[1]
        return layer(tf.reverse(x, [1]))

    return compute, [floats(1, 32), np.array(3, np.int32)]


@case()
def variables(module):
    module.total, module.steps = tf.Variable(floats(3)), tf.Variable(0)

    def compute(x):
        before = module.total * 1.5
        module.steps.assign_add(1)
        for _ in tf.range(module.steps):
            module.total.assign_add(x)
        return before

    return compute, [floats(3)], [floats(3)], [floats(3)]


@case("flex")
def text(module):
    entries = tf.lookup.KeyValueTensorInitializer(["one", "two", "é"], np.int64([1, 2, 3]))
    module.table = tf.lookup.StaticHashTable(entries, -1)

    def compute(words, x):
        ids = module.table.lookup(tf.strings.lower(words))
        return (
            ids,
            module.table.size(),
            tf.gather(["", "a", "bc", "def"], tf.abs(ids)),
            tf.strings.join([words, words], "-"),
            tf.math.erf(x),
        )

    return compute, [np.array([b"TWO", b"", "é".encode()], object), floats(3)]


@case()
def suppression(_):
    def compute(corners, scores):
        boxes = tf.concat([corners, corners + 1], 1)
        hard = tf.raw_ops.NonMaxSuppressionV4
        soft = tf.raw_ops.NonMaxSuppressionV5
        shared = dict(
            boxes=boxes,
            scores=scores,
            max_output_size=12,
            score_threshold=0.125,
            pad_to_max_output_size=True,
        )
        return [
            *hard(iou_threshold=0.6, **shared),
            *soft(iou_threshold=0.6, soft_nms_sigma=0.0, **shared),
            *soft(iou_threshold=0.6, soft_nms_sigma=0.5, **shared),
        ]

    return compute, [np.round(floats(16, 2, scale=3)) / 4, np.linspace(0, 1, 16, dtype=np.float32)]


def signatures():
    module = tf.Module()
    module.total = tf.Variable([1.0, 2.0])
    spec = tf.TensorSpec([2])
    module.add = tf.function(lambda amount: {"total": module.total.assign_add(amount)}, [spec])
    module.mix = tf.function(
        lambda z, a: {"sum": z + a + module.total, "difference": z - a}, [spec, spec]
    )
    functions = [module.add.get_concrete_function(), module.mix.get_concrete_function()]
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, dict(zip(["add", "mix"], functions)))
        record(
            "signatures",
            tf.lite.TFLiteConverter.from_saved_model(folder).convert(),
            [[np.float32([3, 4])]],
        )


signatures()
