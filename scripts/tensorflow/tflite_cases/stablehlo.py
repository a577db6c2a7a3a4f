"""The StableHLO operators, and the two that converters derive from them."""

import numpy as np

from tflite_cases.building import case, ints, scalar
from tflite_cases.recording import floats


def longs(*values):
    return ints(*values, dtype=np.int64)


def composite(b, x):
    b.current = b.main
    options = {
        "name": "odml.double",
        "decompositionSubgraphIndex": 1,
        "compositeAttributes": [0, 0, 0, 36, 1],
    }
    return b.op("STABLEHLO_COMPOSITE", [x], [b.output([3])], "StableHLOCompositeOptions", **options)


@case()
def composites(b):
    x = b.input(floats(3))
    b.subgraph()
    b.op("MUL", [b.argument([3]), floats(3)], [b.output([3])], "MulOptions")
    composite(b, composite(b, x))


def combiner(b, name):
    b.subgraph()
    first, second = b.argument(), b.argument()
    if name:
        b.op(name, [first, second])
    else:
        b.current.outputs.append(second)
    b.current = b.main
    return len(b.model.subgraphs) - 1


@case()
def stablehlo_pairs(b):
    x = b.input(floats(3, 4))
    for name in ["ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"]:
        b.op(f"STABLEHLO_{name}", [x, floats(3, 4)])


STARTS = np.int32([[[0, 0], [1, 0], [2, 1]], [[0, 1], [1, 1], [3, 2]]])


@case()
def stablehlo_gather(b):
    options = dict(
        offsetDims=[2, 3],
        collapsedSliceDims=[0],
        startIndexMap=[1, 0, 2],
        indexVectorDim=2,
        sliceSizes=[1, 2, 2],
    )
    starts = b.input(np.pad(STARTS, [(0, 0), (0, 0), (0, 1)]))
    b.op(
        "STABLEHLO_GATHER",
        [b.input(floats(3, 4, 2)), starts],
        [b.output([2, 3, 2, 2])],
        "StablehloGatherOptions",
        **options,
    )


@case("ADD", "MULTIPLY", "MAXIMUM", "update")
def stablehlo_scatter(b, variant):
    options = dict(
        updateWindowDims=[2, 3],
        insertedWindowDims=[0],
        scatterDimsToOperandDims=[1, 0],
        indexVectorDim=2,
    )
    body = combiner(b, variant.isupper() and f"STABLEHLO_{variant}")
    inputs = [b.input(floats(3, 4, 2)), b.input(STARTS), floats(2, 3, 2, 2)]
    b.op(
        "STABLEHLO_SCATTER",
        inputs,
        None,
        "StablehloScatterOptions",
        updateComputationSubgraphIndex=body,
        **options,
    )


@case()
def stablehlo_pad(b):
    x = b.input(floats(3, 4, 2))
    options = dict(edgePaddingLow=[1, -1, 0], edgePaddingHigh=[0, 2, -1], interiorPadding=[1, 2, 0])
    b.op("STABLEHLO_PAD", [x, scalar(5)], None, "StablehloPadOptions", **options)
    b.op("DILATE", [x, ints(2, 1, 3), scalar(5)], None, "DilateOptions")


@case()
def stablehlo_windows(b):
    x = b.input(floats(3, 4, 2))
    options = dict(
        windowDimensions=[2, 2, 1],
        windowStrides=[1, 2, 1],
        baseDilations=[2, 1, 1],
        windowDilations=[1, 2, 1],
        padding=[1, 0, 0, 2, 0, 0],
    )
    b.op(
        "STABLEHLO_REDUCE_WINDOW",
        [x, scalar(0.5)],
        None,
        "StablehloReduceWindowOptions",
        bodySubgraphIndex=combiner(b, "ADD"),
        **options,
    )
    b.op(
        "REDUCE_WINDOW",
        [x, scalar(0), longs(2, 2, 1), longs(1, 2, 1), longs(2, 1, 1)],
        None,
        "ReduceWindowOptions",
        reduceFunction=4,
    )
