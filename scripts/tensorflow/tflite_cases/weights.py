"""The ways in which a file can store weights."""

import numpy as np

from tflite_cases.building import built, case, ints, table
from tflite_cases.recording import floats, levels, random, record

WINDOW = {"padding": 0, "strideW": 1, "strideH": 1}


def int4(b, values, **more):
    halves = np.append(values, [0] * (values.size % 2)).astype(np.uint8) & 15
    return b.tensor(values.shape, "int4", data=halves[::2] | halves[1::2] << 4, **more)


def scales(count):
    return random.randint(1, 9, count) / 1024


def dense(b, x, weights, bias=None, output=None, **options):
    b.op(
        "FULLY_CONNECTED",
        [x, weights, bias],
        output and [output],
        "FullyConnectedOptions",
        **options,
    )


@case(steps=1)
def uint8_layers(b):
    def quantized(*shape):
        return b.constant(levels(*shape, dtype=np.uint8), scale=0.01, zero=120)

    def output():
        return b.output(dtype="uint8", scale=0.05, zero=100)

    x = b.input(levels(1, 4, 4, 2, dtype=np.uint8), scale=0.01, zero=131)
    bias = b.constant(levels(2, dtype=np.int32, most=5000), scale=1e-4)
    y = b.op(
        "CONV_2D",
        [x, quantized(2, 3, 3, 2), bias],
        [output()],
        "Conv2DOptions",
        fusedActivationFunction=2,
        **WINDOW,
    )
    b.op(
        "DEPTHWISE_CONV_2D",
        [x, quantized(1, 3, 3, 2), bias],
        [output()],
        "DepthwiseConv2DOptions",
        depthMultiplier=1,
        **WINDOW,
    )
    dense(b, x, quantized(2, 16), bias, output())
    b.op(
        "TRANSPOSE_CONV",
        [ints(1, 8, 8, 2), quantized(2, 3, 3, 2), x],
        [output()],
        "TransposeConvOptions",
        strideW=2,
        strideH=2,
    )
    b.op("CONCATENATION", [x, y], [output()], "ConcatenationOptions", axis=-1)


@case("symmetric", "asymmetric", share=0.01)
def dynamic_range(b, variant):
    x, asymmetric = b.input(floats(2, 3, 3, 4) + 0.5), variant == "asymmetric"
    options = {"asymmetricQuantizeInputs": asymmetric}
    dense(
        b,
        x,
        b.constant(levels(5, 4), scale=scales(5)),
        floats(5),
        keepNumDims=True,
        fusedActivationFunction=2,
        **options,
    )
    dense(b, x, b.tensor([5, 12], "uint8", scale=0.01, data=levels(5, 12)), **options)
    b.op(
        "BATCH_MATMUL",
        [b.input(floats(2, 3, 4)), b.constant(levels(4, 5), scale=0.01)],
        None,
        "BatchMatMulOptions",
        **options,
    )
    filters = b.constant(levels(5, 2, 2, 4), scale=scales(5 if asymmetric else 1))
    b.op("CONV_2D", [x, filters, floats(5)], None, "Conv2DOptions", **WINDOW)
    filters = b.constant(levels(1, 2, 2, 4), scale=scales(4), axis=3)
    b.op(
        "DEPTHWISE_CONV_2D",
        [x, filters, floats(4)],
        None,
        "DepthwiseConv2DOptions",
        depthMultiplier=1,
        **WINDOW,
    )
    filters = b.constant(levels(5, 3, 3, 4), scale=scales(5))
    b.op(
        "TRANSPOSE_CONV",
        [ints(2, 6, 6, 5), filters, x, floats(5)],
        None,
        "TransposeConvOptions",
        strideW=2,
        strideH=2,
    )


@case(steps=1)
def four_bits(b):
    x = b.input(levels(1, 3, 3, 3), scale=0.02, zero=5)
    bias = b.constant(levels(3, dtype=np.int32, most=300), scale=0.002)
    dense(b, x, int4(b, levels(3, 9, most=7), scale=0.1), bias, b.output(dtype="int8", scale=0.1))
    filters = int4(b, levels(3, 1, 1, 3, most=7), scale=[0.1] * 3)
    b.op(
        "CONV_2D",
        [x, filters, bias],
        [b.output(dtype="int8", scale=0.05)],
        "Conv2DOptions",
        **WINDOW,
    )


@case()
def embeddings(b):
    ids = b.input(ints(5, 0, 5, 2))
    for rows in [
        floats(6, 4),
        b.constant(levels(6, 4), scale=scales(6)),
        int4(b, levels(6, 4, most=7), scale=0.25),
    ]:
        b.op("EMBEDDING_LOOKUP", [ids, rows])
    narrow = [floats(6, 4).astype(np.float16), b.constant(levels(6, 4), scale=0.5, zero=3)]
    for rows in [*narrow, b.constant(levels(6, 4), scale=scales(4), axis=1)]:
        wide = b.op("DEQUANTIZE", [rows], [b.tensor([6, 4])])
        b.op("GATHER", [wide, ids], None, "GatherOptions")


def blockwise(b, is_packed):
    """The interpreter's own kernels lack this form, so the answers come from the same weights as floats."""
    x, ids = b.input(floats(2, 64)), b.input(ints(2, 0))
    values, by_block = levels(3, 64, most=7), scales((3, 2)).astype(np.float16)
    weights = values * by_block.astype(np.float32).repeat(32, 1)
    if is_packed:
        details = table(
            "BlockwiseQuantization", scales=b.constant(by_block), zeroPoints=-1, blockSize=32
        )
        weights = int4(
            b, values, quantization=table("QuantizationParameters", detailsType=2, details=details)
        )
    dense(b, x, weights)
    b.op("EMBEDDING_LOOKUP", [ids, weights])


packed, plain = (built("blockwise", blockwise, is_packed) for is_packed in (True, False))
record("blockwise", packed.file(), [packed.feeds], like=plain.file())


def sparse_matrix(b, values, width, **more):
    """Rows are dense, and each lists its blocks of `width` columns."""
    blocks = values.reshape(len(values), -1, width)
    present = blocks.any(-1)
    segments = table("Int32Vector", values=[0, *np.cumsum(present.sum(1)).tolist()])
    indices = table("Uint8Vector", values=np.nonzero(present)[1].tolist())
    compressed = table(
        "DimensionMetadata",
        format=1,
        arraySegmentsType=1,
        arraySegments=segments,
        arrayIndicesType=3,
        arrayIndices=indices,
    )
    within = [table("DimensionMetadata", denseSize=width)] * (width > 1)
    metadata = [table("DimensionMetadata", denseSize=len(values)), compressed, *within]
    sparsity = table(
        "SparsityParameters",
        traversalOrder=list(range(len(metadata))),
        blockMap=[1] * len(within),
        dimMetadata=metadata,
    )
    return b.tensor(values.shape, values.dtype, data=blocks[present], sparsity=sparsity, **more)


@case()
def sparse(b):
    x = b.input(floats(2, 8))
    values = floats(5, 8) * (floats(5, 2) > 0).repeat(4, 1)
    dense(b, x, sparse_matrix(b, values, 4), floats(5))
    halves = b.op(
        "DENSIFY", [sparse_matrix(b, values.astype(np.float16), 1)], [b.tensor([5, 8], "float16")]
    )
    dense(b, x, b.op("DEQUANTIZE", [halves], [b.tensor([5, 8])]))


def after_the_flatbuffer():
    b = built("after", lambda b: dense(b, b.input(floats(1, 4)), floats(3, 4), floats(3)))
    start, stored = 1024, b""
    for buffer in b.model.buffers[1:]:
        buffer.offset, buffer.size = start + len(stored), buffer.data.size
        stored, buffer.data = stored + buffer.data.tobytes(), None
    record("after_the_flatbuffer", b.file().ljust(start, b"\0") + stored, [b.feeds])


after_the_flatbuffer()
