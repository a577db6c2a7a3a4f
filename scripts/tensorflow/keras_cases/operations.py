"""The ops of keras.ops. Each case is one model with an output for every expression."""

import numpy as np

from keras_cases.recording import case

# By name: the shape without the batch, the dtype, and the range of values.
INPUTS = {
    "x": ((2, 3), "float32", -2, 2),
    "y": ((2, 3), "float32", 0.1, 0.9),
    "v": ((4,), "float32", -2, 2),
    "m": ((2, 2), "float32", 0.5, 2),
    "h": ((3,), "float16", -2, 2),
    "d": ((3,), "float64", -2, 2),
    "i": ((3,), "int32", -3, 3),
    "n": ((3,), "int32", 0, 3),
    "u": ((3,), "uint8", 1, 200),
    "image": ((4, 4, 3), "float32", 0, 1),
}


def expressions(*writers):
    """For a function that is given the package and inputs by name, and returns outputs."""

    def add(write):
        names = write.__code__.co_varnames[1 : write.__code__.co_argcount]

        def make(keras):
            specs = [INPUTS[name] for name in names]
            inputs = [keras.Input(shape, dtype=dtype) for shape, dtype, _, _ in specs]
            values = [
                np.random.uniform(low, high, (2, *shape)).round(3).astype(dtype)
                for shape, dtype, low, high in specs
            ]
            return keras.Model(inputs, write(keras, *inputs)), values

        make.__name__ = write.__name__
        return case(*writers)(make)

    return add


def each(module, names, *args):
    return [getattr(module, name)(*args) for name in names.split()]


def kernel(*shape):
    return np.cos(np.arange(np.prod(shape))).round(1).reshape(shape).astype("float32")


@expressions()
def elementwise(keras, x, y, i, n):
    ops = keras.ops
    holes = ops.log(x)
    return [
        *each(ops, "abs fabs negative sign square cbrt exp exp2 expm1 ceil floor trunc", x),
        *each(ops, "sin cos tan sinh cosh tanh arctan arcsinh sinc i0 deg2rad rad2deg", x),
        *each(ops, "real imag angle conj copy signbit erf erfc round isreal logical_not", x),
        *each(ops, "sqrt rsqrt log log1p log2 log10 arcsin arccos arctanh erfinv reciprocal", y),
        *each(ops, "add subtract multiply divide divide_no_nan floor_divide mod fmod", x, y),
        *each(ops, "maximum minimum arctan2 hypot heaviside logaddexp logaddexp2", x, y),
        *each(ops, "equal not_equal less less_equal greater greater_equal", i, n),
        *each(ops, "logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor", i, n),
        *each(ops, "left_shift right_shift power ldexp", n, n),
        *each(ops, "isnan isinf isfinite nan_to_num", holes),
        *each(ops, "fmax fmin", holes, -y),
        ops.arccosh(y + 1),
        ops.bitwise_invert(i),
        ops.round(x, 1),
        ops.clip(x, -0.5, 1.0),
        ops.isclose(x, x + y * 2e-5),
        ops.allclose(x, x),
        ops.isin(i, np.array([-1, 2], "int32")),
        ops.select([x < -1, x > 1], [y, -y], 0.5),
    ]


@expressions()
def promotion(keras, x, h, d, i, u):
    ops = keras.ops
    return [
        *[i * 2, i * 2.0, 1.0 - i, i / 2, i // 2, i % 2, i > 0.5, i + u, i + h],
        *[u + 100, u - 128.0, u / 255, u**2, u < 300, (i > 0) * 1.0],
        *[h * 2.0, h + 0.1, h + d, d * 0.1, d + np.array([0.1, 0.2, 0.3])],
        ops.where(x > 0, 1.0, 0.0),
        ops.where(x > 0, 1, 0),
        ops.where(i, h, 2.0),
        *each(ops, "sum mean var std prod sqrt exp floor", u),
        *each(ops, "sum mean max cumsum argmax", i > 0),
        ops.concatenate([i, h], -1),
        ops.stack([u, i], 1),
        ops.cast(x * 3, "int32"),
        ops.saturate_cast(x * 200, "uint8"),
        ops.saturate_cast(i * 100, "int8"),
        ops.convert_to_tensor(i, "float32"),
        ops.matmul(i, kernel(3, 2)),
    ]


@expressions()
def reductions(keras, x, y, v, n):
    ops = keras.ops
    holes = ops.log(x + 1)
    return [
        *each(ops, "sum prod mean var std max min amax amin ptp logsumexp median", x, (1, 2)),
        *each(ops, "argmax argmin cumsum cumprod sort argsort average", x, 1),
        *each(ops, "all any count_nonzero argsort", n, -1),
        *each(ops, "nansum nanprod nanmean nanvar nanstd nanmax nanmin", holes, 2),
        *each(ops, "nanargmax nanargmin nancumsum nancumprod", holes, 2),
        ops.sum(x, keepdims=True),
        ops.argmax(x, keepdims=True),
        ops.argmin(x, -1, keepdims=True),
        ops.max(x, 1, initial=0.5),
        ops.average(x, 1, y),
        ops.average(x, 2, np.array([1, 2, 3], "float32")),
        ops.diff(v, 2),
        ops.trapezoid(v, dx=0.5),
        ops.quantile(x, [0.1, 0.7], (1, 2), keepdims=True),
        ops.percentile(v, 30, 1),
        *ops.top_k(v, 2),
        ops.in_top_k(n[:, 0], v, 2),
        ops.digitize(x, np.array([-1, 0, 1], "float32")),
        ops.searchsorted(ops.sort(v[0]), v[1]),
        ops.bincount(n[0], minlength=4),
        ops.segment_sum(v[0], np.array([0, 1, 1, 0], "int32"), 2),
        ops.segment_max(v[0], np.array([0, 0, 1, 1], "int32"), sorted=True),
        *ops.moments(x, [1]),
    ]


@expressions()
def shapes(keras, x, y, v, i, n):
    ops = keras.ops
    return [
        *[x[0], x[:, -1], x[..., ::-1], x[:, None, 1:, :2], x[:, :, -2:100]],
        *each(ops, "ravel transpose flip fliplr flipud ones_like zeros_like size tril triu", x),
        *each(ops, "concatenate stack hstack vstack dstack", [x, y]),
        ops.reshape(x, (-1, 3, 2)),
        ops.squeeze(ops.expand_dims(x, (1, -1)), 1),
        ops.broadcast_to(v[0], (2, 4)),
        ops.transpose(x, (0, -1, 1)),
        ops.swapaxes(x, 0, 2),
        ops.moveaxis(x, (0, 1), (2, 0)),
        *[ops.rot90(x[..., :2], k, (1, 2)) for k in (1, 2, 3)],
        ops.roll(x, 1, 2),
        ops.roll(x, -2),
        ops.append(x, y),
        *ops.split(v, 2, 1),
        *ops.split(v, [1, 3], -1),
        *ops.array_split(v, 3, 1),
        *ops.unstack(x, axis=1),
        ops.tile(v, 2),
        ops.repeat(x, 2, 1),
        ops.repeat(x, [2, 0, 1], 2),
        ops.pad(v, ((0, 0), (1, 2)), constant_values=2.0),
        ops.pad(v, ((0, 0), (2, 1)), "reflect"),
        *ops.meshgrid(v[0], x[0, 0]),
        ops.full_like(i, 7),
        ops.take(x, i[0], 2),
        ops.take(v, [3, 0], 1),
        ops.take_along_axis(v, i, 1),
        ops.take_along_axis(x, n[:, None], 2),
        ops.slice(x, (0, 1, 1), (2, 1, 2)),
        ops.slice_update(v, [1, 1], v[:1, :2]),
        ops.scatter([[2], [0]], v[0, :2], (3,)),
        ops.scatter_update(v, [[0, 1], [1, 3]], v[0, :2]),
        ops.stop_gradient(x),
        ops.diagonal(x, 1, 1, 2),
        ops.trace(x, 0, 1, 2),
        ops.diag(v[0, :2], -1),
        ops.tril(x, -1),
        *ops.unravel_index(n[0], (2, 2)),
        ops.rearrange(x[0], "b (h w) -> w (h b)", h=3),
    ]


@expressions()
def products(keras, x, y, v, m, i):
    ops = keras.ops
    positive = m @ ops.swapaxes(m, 1, 2) + np.eye(2, dtype="float32")
    return [
        *[m @ x, x @ kernel(3), ops.matmul(kernel(2), x), i @ ops.transpose(i)],
        *each(ops, "inner vdot cross", x, y),
        *each(ops, "dot outer kron", m[0], x[1]),
        ops.dot(v[:, :2], x),
        ops.tensordot(x, kernel(2, 3, 2)),
        ops.tensordot(x, m, [[1], [2]]),
        ops.einsum("bij,bkj,bkl->bil", x, y, m),
        *[ops.norm(x, order, -1) for order in (None, 0, 1, 3, np.inf)],
        *[ops.norm(x, order, (1, 2), True) for order in ("fro", 1, -np.inf)],
        *each(ops, "det inv cholesky logdet", positive),
        ops.cholesky_inverse(ops.cholesky(positive[0], True), True),
        ops.solve(positive, x),
        ops.solve_triangular(positive[0], v[0, :2]),
        ops.cdist(x, y),
        *[ops.correlate(v[0], m[0, 0], mode) for mode in ("valid", "same", "full")],
        ops.corrcoef(v),
        *ops.fft((v, -v)),
        *ops.fft2((m, m)),
        ops.irfft(ops.rfft(v, 8)),
        ops.extract_sequences(v, 2, 1),
        *ops.stft(v, 2, 2, 4),
    ]


@expressions()
def neural(keras, x, y, v, n, image):
    ops = keras.ops
    heads = ops.reshape(image, (-1, 4, 2, 6))[..., :2]
    scale = kernel(3)
    return [
        *each(ops, "relu relu6 leaky_relu elu celu selu gelu silu sigmoid log_sigmoid", x),
        *each(ops, "sparse_sigmoid hard_sigmoid hard_silu hard_tanh softplus softsign", x),
        *each(ops, "sparse_plus squareplus tanh_shrink soft_shrink hard_shrink normalize", x),
        *each(ops, "softmax log_softmax sparsemax glu", x, 1),
        *each(keras.activations, "relu gelu", x),
        keras.activations.relu(x, 0.1, 1.5, 0.5),
        ops.elu(x, 0.5),
        ops.threshold(x, 0.5, -1.0),
        ops.softmax(x, None),
        ops.normalize(x, 1, 1),
        ops.batch_normalization(x, v[0, :2], y[0, :, 0], 1, v[1, :2], v[1, 2:]),
        ops.layer_normalization(x, scale, scale),
        ops.rms_normalization(x, scale),
        ops.one_hot(n, 3, 1),
        ops.multi_hot(n, 4),
        ops.binary_crossentropy(y, x, True),
        ops.binary_crossentropy(y, y * y),
        ops.categorical_crossentropy(y, x, True),
        ops.categorical_crossentropy(y, y * y, axis=1),
        ops.sparse_categorical_crossentropy(n[:, :2], y),
        ops.dot_product_attention(heads, heads, heads, is_causal=True),
        ops.dot_product_attention(heads, heads, -heads, mask=v[:, None, None] > 0, scale=2.0),
        ops.max_pool(image, 2),
        ops.unfold(image[:, :2], 2, padding=1, stride=3),
        ops.average_pool(x, 2, 1, "same", "channels_first"),
        ops.conv(image, kernel(2, 2, 3, 1), 2, "same"),
        ops.conv(x, kernel(2, 3, 2), padding="same"),
        ops.depthwise_conv(image, kernel(2, 2, 3, 1), dilation_rate=2),
        ops.separable_conv(image, kernel(3, 3, 3, 1), kernel(1, 1, 3, 2)),
        ops.depth_to_space(ops.space_to_depth(image, 2)[..., :4], 2),
    ]


@expressions()
def images(keras, image):
    ops = keras.ops.image
    small = image[:, :2, :2]
    return [
        *each(ops, "rgb_to_grayscale rgb_to_hsv hsv_to_rgb", small),
        ops.resize(image, (2, 3)),
        ops.resize(image[0], (3, 2), "bicubic", antialias=True),
        ops.resize(image, (1, 2), "nearest", crop_to_aspect_ratio=True),
        ops.resize(keras.ops.cast(image * 255, "uint8"), (2, 2)),
        ops.extract_patches(image[..., :1], 2),
        ops.pad_images(small, 1, 0, None, 1, target_height=3),
        ops.crop_images(image, None, 1, 1, target_height=2, target_width=1),
        ops.affine_transform(small, np.array([1, 0, 0.5, 0, 1, 0, 0, 0], "float32")),
    ]
