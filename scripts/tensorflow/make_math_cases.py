"""Writes tests/fixtures/math-cases.jsonl.gz: what TensorFlow gives for math, linalg and signal ops.

Each case has an op's inputs and attributes, and either `error` or its outputs and gradients.
Usage: make_math_cases.py [RANDOM_EINSUM_CASES [OUTPUT]]
"""

import base64
import gzip
import itertools
import json
import pathlib
import sys

import numpy as np
import tensorflow as tf

OUTPUT = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/math-cases.jsonl.gz"
INF, NAN = float("inf"), float("nan")
FLAGS = [False, True]
rng = np.random.default_rng(1)
cases = []


def real(*shape, low=-2, high=2, dtype=np.float64):
    """Multiples of 1/32 that are never whole, which keeps the file small and avoids most kinks."""
    return np.asarray((2 * rng.integers(16 * low, 16 * high, shape) + 1) / 32, dtype)


def single(*shape, **bounds):
    return real(*shape, **bounds, dtype=np.float32)


def positive(*shape):
    return real(*shape, low=0, high=4)


def cplx(*shape):
    return real(*shape) + 1j * real(*shape)


def ints(values, dtype=np.int32):
    return np.asarray(values, dtype)


def floats(values):
    return np.asarray(values, np.float32)


def encode(tensor):
    if tensor is None:
        return None
    tensor = tf.convert_to_tensor(tensor)
    data = tensor.numpy() if tensor.dtype == tf.string else np.asarray(tensor).tobytes()
    text = base64.b64encode(data).decode()
    return {"dtype": tensor.dtype.name, "shape": tensor.shape.as_list(), "data": text}


def is_inexact(tensor):
    return tensor.dtype.is_floating or tensor.dtype.is_complex


def case(op, *inputs, differentiate=True, **attrs):
    inputs = [tf.constant(value) for value in inputs]
    arguments = tf.raw_ops.__dict__[op].__wrapped__.__code__.co_varnames
    named = {"inputs": inputs} if op in ("Einsum", "AddN") else dict(zip(arguments, inputs))
    record = {"op": op, "attrs": attrs, "inputs": [encode(value) for value in inputs]}
    cases.append(record)
    try:
        with tf.GradientTape() as tape:
            tape.watch([value for value in inputs if is_inexact(value)])
            result = getattr(tf.raw_ops, op)(**named, **attrs)
    except (tf.errors.InvalidArgumentError, tf.errors.FailedPreconditionError):
        record["error"] = True
        return
    outputs = tf.nest.flatten(result)
    record["outputs"] = [encode(value) for value in outputs]
    target = outputs[-1]
    if differentiate and is_inexact(target):
        draw = cplx if target.dtype.is_complex else real
        upstream = tf.cast(draw(*target.shape), target.dtype)
        gradients = tape.gradient(target, [x for x in inputs if is_inexact(x)], upstream)
        record["upstream"] = encode(upstream)
        record["gradients"] = [encode(value) for value in gradients]


def forward(op, *inputs, **attrs):
    case(op, *inputs, differentiate=False, **attrs)


def elementwise():
    for op in """Neg Square Sqrt Rsqrt Reciprocal Inv Exp Expm1 Log Log1p Tanh Sigmoid Sign Sin Cos
        Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh""".split():
        case(op, real(5))
        case(op, cplx(3))
    for op in "Abs Floor Rint Erf Erfc Lgamma Digamma BesselI0e BesselI1e L2Loss".split():
        case(op, real(5))
    case("BesselI1e", floats([0, 30]))
    for op in ["Erfinv", "Ndtri"]:
        case(op, real(4, low=0, high=1))
        forward(op, floats([-2, -1, 0, 1, NAN]))
    for op in ["Lgamma", "Digamma"]:
        forward(op, floats([-1, 0, 1, 1e30, INF, NAN]))
    shapes = [([2, 3], [2, 3]), ([2, 3], []), ([3], [2, 3]), ([2, 1, 3], [2, 1]), ([0, 1], [3])]
    for op, (a, b) in itertools.product(["AddV2", "Sub", "Mul", "RealDiv", "Maximum"], shapes):
        case(op, real(*a), real(*b))
    for op in "Add Sub Mul Div DivNoNan MulNoNan Pow SquaredDifference Xdivy Xlogy".split():
        case(op, cplx(2, 1), cplx(2))
    for op in """DivNoNan MulNoNan Xdivy Xlogy Xlog1py Pow Minimum FloorMod FloorDiv Atan2
        SquaredDifference NextAfter""".split():
        case(op, floats([[0], [1.5], [-2]]), floats([0, 1.5, 3]))
    for op in ["TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad"]:
        case(op, real(3), real(3))
        case(op, cplx(3), cplx(3))
    for op in ["Igamma", "Igammac"]:
        case(op, positive(2, 1), positive(3))
        forward(op, floats([[-1], [0], [2], [NAN]]), floats([-1, 0, 1, INF]))
    case("Polygamma", np.array([[0.0], [1], [4], [1.5], [-1]]), np.array([0.5, 7, -2.25, -300.25]))
    case("Zeta", np.array([[1.0], [2], [3], [2.5], [0.5]]), np.array([0.5, 3, -2, -300.25]))
    case("Betainc", positive(3), positive(), real(3, low=0, high=1))
    case("Betainc", positive(3), positive(2), positive(3))
    case("AddN", real(2), real(2), real(2))
    case("SelectV2", np.array([[True], [False]]), real(3), real(2, 1))
    case("Select", np.array([True, False]), real(2, 3), real(2, 3))
    case("Cast", cplx(3), DstT="float64")
    case("Cast", single(3), DstT="complex128")
    case("Complex", real(2, 1), real(3), Tout="complex128")
    case("Complex", single(2), single())
    case("Conj", cplx(3))
    for op in ["Real", "Imag", "Angle", "ComplexAbs"]:
        case(op, cplx(3), Tout="float64")
    case("ComplexAbs", np.array([0, 3 + 4j], np.complex64))
    forward("ComplexAbs", np.array([3e300 + 4e300j, complex(INF, NAN)]), Tout="float64")
    case("ApproximateEqual", floats([1, 1, 1, NAN]), floats([1.25, 1.5, 2, NAN]), tolerance=0.5)
    case("Cross", real(2, 3), real(2, 3))
    case("Cross", ints([1, 2]), ints([3, 4]))
    for dtype in [np.int8, np.uint16, np.int32, np.uint64]:
        values = np.array([[-100], [77]]).astype(dtype)
        for op in ["BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"]:
            case(op, values, np.array([-1, 0, 3, 9, 70]).astype(dtype))
        for op in ["Invert", "PopulationCount"]:
            case(op, values)


def reductions():
    ops = ["Sum", "Mean", "Prod", "Max", "EuclideanNorm"]
    for op, axes in itertools.product(ops, [0, -1, [2, 0], [1, 2], [0, 1, 2], []]):
        case(op, real(2, 3, 2), ints(axes), keep_dims=axes == [1, 2])
    for op in ["Sum", "Mean", "Prod"]:
        case(op, real(0, 2), ints([0]))
        case(op, real(), ints([]))
        case(op, cplx(2, 2), ints([1], np.int64))
    case("Prod", floats([[0, 2, 3], [0, 0, 5]]), ints(1))
    case("Min", floats([[1, 1, 3], [4, 2, 2]]), ints(1))
    ops = ["Cumsum", "Cumprod", "CumulativeLogsumexp"]
    for op, exclusive, reverse in itertools.product(ops, FLAGS, FLAGS):
        for axis in [0, -1]:
            case(op, real(3, 2), ints(axis), exclusive=exclusive, reverse=reverse)
    forward("CumulativeLogsumexp", floats([-INF, -INF, 1, INF, 2]), ints(0))
    case("Cumsum", ints([100, 100], np.int8), ints(0))
    case("Cumsum", real(2), ints(1))


def counts():
    none = floats([])
    forward("Bincount", ints([[1, 1], [3, 9]]), ints(4), none)
    forward("Bincount", ints([1, -1]), ints(4), none)
    for binary in FLAGS:
        attrs = {"binary_output": binary}
        weights = none if binary else single(4)
        values, size = ints([1, 1, 2, 7]), ints(3)
        forward("DenseBincount", values.reshape(2, 2), size, weights.reshape(-1, 2), **attrs)
        forward("RaggedBincount", ints([0, 3, 3, 4], np.int64), values, size, weights, **attrs)
        places = ints([[0, 0], [0, 1], [2, 0], [2, 1]], np.int64)
        forward("SparseBincount", places, values, ints([3, 2], np.int64), size, weights, **attrs)
    case("Bucketize", floats([-1, 0, 2.5, 9, NAN]), boundaries=[0, 2.5, 2.5, 8])
    for op in ["LowerBound", "UpperBound"]:
        case(op, floats([[1, 2, 2], [0, 5, 6]]), floats([[2, 3], [-1, 5]]))
    for values, bounds in [([-1, 0, 0.1, 0.3, 0.7, 1, INF], [0, 1]), ([1], [1, 1]), ([NAN], [0, 1])]:
        case("HistogramFixedWidth", floats(values), floats(bounds), ints(10))


def quantization():
    for narrow, (low, high) in itertools.product(FLAGS, [(-1.1, 0.9), (0.2, 1.5), (0, 0)]):
        attrs = {"num_bits": 3, "narrow_range": narrow}
        x, ends = single(2, 4), (floats(low), floats(high))
        case("FakeQuantWithMinMaxArgs", x, min=low, max=high, **attrs)
        case("FakeQuantWithMinMaxVars", x, *ends, **attrs)
        for signed in FLAGS:
            given = {"range_given": low != 0, "signed_input": signed, **attrs}
            case("QuantizeAndDequantizeV2", x, *ends, round_mode="HALF_UP", **given)
            case("QuantizeAndDequantizeV4", x, *ends, **given)
    ends = floats([-1, -0.3]), floats([1, 0.6])
    case("FakeQuantWithMinMaxVarsPerChannel", single(3, 2), *ends, num_bits=4)
    for given in FLAGS:
        case("QuantizeAndDequantizeV3", single(2, 3), *ends, ints(4), axis=0, range_given=given)
    forward("QuantizeAndDequantizeV4Grad", single(2, 2, 3), single(2, 2, 3), *ends, axis=1)


def products():
    for a, b in itertools.product(FLAGS, FLAGS):
        left, right = ([3, 2] if a else [2, 3]), ([1, 3] if b else [3, 1])
        case("MatMul", cplx(*left), cplx(*right), transpose_a=a, transpose_b=b)
        case("BatchMatMulV2", cplx(2, *left), cplx(*right), adj_x=a, adj_y=b)
        case("BatchMatMulV2", single(2, 1, *left), single(2, *right), adj_x=a, adj_y=b)
    case("BatchMatMul", real(2, 1, 2), real(2, 2, 2))
    for equation, *shapes in [
        ("aecd,abcd->acbe", [1, 3, 2, 4], [1, 2, 2, 4]),
        ("acbe,aecd->abcd", [1, 2, 2, 3], [1, 3, 2, 4]),
        ("abc,cde->abde", [2, 2, 3], [3, 2, 2]),
        ("...c,cd->...d", [2, 2, 3], [3, 2]),
        ("i...j,...jk->k...i", [2, 1, 2, 3], [2, 1, 3, 2]),
        ("ii->", [3, 3]),
        ("i->ii", [2]),
        ("a...b->...", [2, 3, 2]),
        (",->", [], []),
        ("ij,jk->ik", [2, 0], [0, 3]),
        ("ij,jk->ik", [2, 1], [3, 2]),
        ("...i->i", [2, 3]),
        ("ij->ji", [2]),
    ]:
        case("Einsum", *[single(*shape) for shape in shapes], equation=equation)
    case("Einsum", cplx(2, 2), cplx(2), equation="ij,j->i")
    case("Einsum", ints([[1, 2], [3, 4]]), ints([5, 6]), equation="ji,j->i")


def random_einsum(largest):
    sizes = dict(zip("abcde", rng.integers(1, largest + 1, 5)))
    has_ellipsis = rng.random() < 0.3
    batch = rng.integers(1, 3, 2)
    terms, inputs = [], []
    for _ in range(rng.choice([1, 2, 2, 2])):
        labels = list(rng.choice(list(sizes), rng.integers(0, 4), replace=rng.random() < 0.2))
        shape = [sizes[label] for label in labels]
        if has_ellipsis and rng.random() < 0.8:
            at = rng.integers(0, len(labels) + 1)
            labels.insert(at, "...")
            shape[at:at] = [rng.choice([1, size]) for size in batch[rng.integers(0, 3) :]]
        terms.append(labels)
        inputs.append(single(*shape))
    seen = sorted(set(sum(terms, [])))
    output = rng.permutation([label for label in seen if label == "..." or rng.random() < 0.6])
    equation = ",".join("".join(term) for term in terms) + "->" + "".join(output)
    case("Einsum", *inputs, equation=equation)


def linear_systems():
    singular = floats([[1, 2], [2, 4]])
    for draw in [real, cplx]:
        for op in ["MatrixDeterminant", "LogMatrixDeterminant"]:
            case(op, draw(2, 3, 3))
        root = draw(3, 3)
        case("Cholesky", root @ root.conj().T + np.eye(3))
        for adjoint in FLAGS:
            case("MatrixInverse", draw(2, 2, 2), adjoint=adjoint)
            case("MatrixSolve", draw(2, 2, 2), draw(2, 2, 1), adjoint=adjoint)
            for lower in FLAGS:
                attrs = {"adjoint": adjoint, "lower": lower}
                case("MatrixTriangularSolve", draw(3, 3), draw(2, 3, 2), **attrs)
    for op in ["MatrixDeterminant", "LogMatrixDeterminant", "MatrixInverse", "Cholesky"]:
        for matrix in [singular, single(2, 0, 0), single(2, 3), floats([[1, 0], [0, NAN]])]:
            forward(op, matrix)
    forward("LogMatrixDeterminant", floats([[-INF, 0], [0, 1]]))
    forward("MatrixSolve", singular, single(2, 1))
    forward("MatrixSolve", single(2, 2), single(3, 2, 1))
    forward("MatrixTriangularSolve", floats([[1, 0], [2, 0]]), single(2, 1))


def fourier():
    double = {"Tcomplex": "complex128"}
    for length in [1, 2, 7, 12, 37, 74]:
        for op in ["FFT", "IFFT"]:
            case(op, cplx(length).astype(np.complex64))
        case("RFFT", single(length), ints([length]))
        case("IRFFT", cplx(length // 2 + 1).astype(np.complex64), ints([length]))
    for rank, shape in [("", [2, 5]), ("2D", [2, 3, 4]), ("3D", [2, 3, 3])]:
        lengths = ints(shape[-int(rank[:1] or 1) :])
        forward("FFT" + rank, cplx(*shape))
        case("IFFT" + rank, cplx(*shape).astype(np.complex64))
        forward("RFFT" + rank, real(*shape), lengths, **double)
        forward("IRFFT" + rank, cplx(*shape), lengths, Treal="float64")
    case("RFFT2D", single(3, 4), ints([3, 4]))
    case("IRFFT2D", cplx(3, 3).astype(np.complex64), ints([3, 5]))
    for shape, length in [([2, 6], 4), ([3], 4), ([0, 4], 4), ([3], -1)]:
        forward("RFFT", single(*shape), ints([length]))


def audio():
    for window, stride, squared in [(6, 4, False), (8, 8, True), (30, 1, False), (1, 1, False)]:
        attrs = {"window_size": window, "stride": stride, "magnitude_squared": squared}
        forward("AudioSpectrogram", single(20, 2), **attrs)
    powers = single(1, 2, 65, low=0, high=4)
    forward("Mfcc", powers, ints(16000))
    attrs = {"filterbank_channel_count": 6, "dct_coefficient_count": 4, "lower_frequency_limit": 0}
    for rate in [8000, 11025, 4000]:
        forward("Mfcc", powers, ints(rate), **attrs)
    samples = floats([[0, 0.5], [-1, 1], [0.123, -3]])
    forward("EncodeWav", samples, ints(8000))
    wav = tf.audio.encode_wav(samples, 8000).numpy()
    for channels, count in [(-1, -1), (1, 2), (3, 5)]:
        forward("DecodeWav", wav, desired_channels=channels, desired_samples=count)
    junk = b"JUNK\2\0\0\0ab"
    for data in [wav[:12] + junk + wav[12:36] + junk + wav[36:], wav[:-2], wav[:30], b"", b"ID3"]:
        forward("DecodeWav", data)


def main(einsum_cases=None, output=OUTPUT):
    for family in [elementwise, reductions, counts, quantization, products, linear_systems]:
        family()
    fourier()
    audio()
    for _ in range(int(einsum_cases or 60)):
        random_einsum(9 if einsum_cases else 3)
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in cases)
    pathlib.Path(output).write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
