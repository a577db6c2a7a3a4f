"""Files that must be refused. They have no runs."""

import numpy as np
from flatbuffers import flexbuffers

from tflite_cases.building import built, ints, table
from tflite_cases.recording import add, floats


def refused(make):
    add(make.__name__, built(make.__name__, make).file(), [])


def call(b, x, index):
    return b.op(
        "STABLEHLO_COMPOSITE",
        [x],
        [b.tensor()],
        "StableHLOCompositeOptions",
        decompositionSubgraphIndex=index,
    )


def nest(b, depth, calls):
    for index in range(depth):
        x = b.argument()
        for _ in range(calls):
            x = call(b, x, index + 1)
        b.current.outputs.append(x)
        b.subgraph()
    b.current.outputs.append(b.argument())


@refused
def unsupported(b):
    x = b.argument()
    b.op("SKIP_GRAM", [x])
    b.op("edgetpu-custom-op", [x], custom={})
    b.subgraph()
    b.op("FlexDecodeBmp", [b.argument()], custom={})


@refused
def recursive(b):
    b.main.outputs.append(call(b, b.argument(), 0))


@refused
def deep(b):
    nest(b, 40, 1)


@refused
def exponential(b):
    nest(b, 30, 2)


@refused
def huge_sparse(b):
    sparsity = table("SparsityParameters", traversalOrder=[0])
    b.op("RELU", [b.tensor([2**30], data=floats(1), sparsity=sparsity)])


@refused
def sparse_index(b):
    segments, indices = table("Int32Vector", values=[0, 1]), table("Int32Vector", values=[4])
    level = table(
        "DimensionMetadata",
        format=1,
        arraySegmentsType=1,
        arraySegments=segments,
        arrayIndicesType=1,
        arrayIndices=indices,
    )
    b.op(
        "RELU",
        [
            b.tensor(
                [4],
                data=floats(1),
                sparsity=table("SparsityParameters", traversalOrder=[0], dimMetadata=[level]),
            )
        ],
    )


@refused
def huge_state(b):
    b.op("RELU", [b.state(2**15, 2**15)])


@refused
def short_buffer(b):
    b.op("RELU", [b.tensor([4], data=floats(3))])


@refused
def no_value(b):
    b.op("RELU", [b.tensor([4])])


@refused
def missing_tensor(b):
    b.op("RELU", [9])


@refused
def few_scales(b):
    b.op("DEQUANTIZE", [b.constant(np.zeros([3, 2], np.int8), scale=[1, 2])])


@refused
def wrong_shapes(b):
    b.op("RESHAPE", [b.argument([4]), ints(3)])


@refused
def endless_options(b):
    """A map that claims 2**32 - 1 keys."""
    options = np.frombuffer(flexbuffers.Dumps({"a": 70000}), np.uint8).copy()
    options[-12:-8] = 255
    b.op("AudioSpectrogram", [b.argument([8, 1])], custom=options)
