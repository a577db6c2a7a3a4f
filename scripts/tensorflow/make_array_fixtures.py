"""Writes tests/fixtures/array-ops.jsonl: what TensorFlow gives for array, segment, sparse and ragged
ops. Each line is one call of a raw op, with its outputs and gradients or a note that it is refused.
"""

import inspect
import json
import pathlib

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

PATH = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/array-ops.jsonl"


def floats(*shape, dtype=tf.float32):
    """Small whole numbers, with ties and zeros among them."""
    values = (np.arange(np.prod(shape, dtype=int)) * 5 + 2) % 7 - 3
    return tf.cast(values.reshape(shape), dtype)


def i32(values):
    return tf.constant(values, tf.int32)


def i64(values):
    return tf.constant(values, tf.int64)


def sparse(indices=((0, 1), (0, 3), (2, 0), (2, 2)), shape=(4, 4)):
    return i64(indices), floats(len(indices)), i64(shape)


def gathers():
    x = floats(2, 3, 2)
    for indices, axis, batch_dims in [
        ([1, 1], 0, 0), (1, 0, 0), ([[1], [0]], 0, 0), ([], 0, 0), ([2, 2], 1, 0), ([[1]], -1, 0),
        ([[2], [0]], 1, 1), ([[1, 1], [0, 1]], 2, 1), ([[1], [0]], 2, -1),
    ]:  # fmt: skip
        yield "GatherV2", [x, i64(indices), i32(axis)], {"batch_dims": batch_dims}
    yield "GatherV2", [floats(2, 0), i32([[1], [1]]), i32(0)], {}
    for indices in [[[1], [1]], [[1, 2], [0, 0]], [[[0, 1, 1]]]]:
        yield "GatherNd", [x, i32(indices)], {}
    yield "ScatterNd", [i32([[1], [1]]), floats(2, 2), i32([3, 2])], {}
    for mode in ["Update", "Add", "Sub", "Min", "Max"]:
        yield f"TensorScatter{mode}", [floats(3, 2), i32([[0], [2]]), floats(2, 2)], {}
    for mode in ["Update", "Add", "Sub"]:
        yield f"Inplace{mode}", [floats(3, 2, dtype=tf.int32), i32([-1, 3]), i32([[4, 5], [6, 7]])], {}
    yield "DynamicPartition", [floats(2, 2, 2), i32([[1, 0], [2, 1]])], {"num_partitions": 3}
    yield "DynamicStitch", [[i32([2, 0]), i32(1)], [floats(2, 2), floats(2)]], {}


def layouts():
    x = floats(2, 3)
    yield "ConcatV2", [[x, floats(2, 1), floats(2, 0)], i32(-1)], {}
    yield "Concat", [i32(0), [x, floats(1, 3)]], {}
    yield "Pack", [[x, -x]], {"axis": -1}
    yield "Unpack", [x], {"num": 3, "axis": 1}
    yield "Split", [i32(0), x], {"num_split": 2}
    yield "SplitV", [x, i32([1, -1]), i32(1)], {"num_split": 2}
    yield "Slice", [x, i64([1, 1]), i64([-1, 1])], {}
    yield "Tile", [x, i64([2, 2])], {}
    yield "BroadcastTo", [floats(2, 1), i32([2, 2, 3])], {}
    yield "Pad", [x, i64([[1, 0], [0, 2]])], {}
    yield "Fill", [i32([2, 2]), floats()], {}
    yield "Transpose", [floats(2, 1, 3), i32([2, 0, 1])], {}
    yield "ReverseV2", [x, i32([-1])], {}
    yield "Reverse", [x, tf.constant([True, False])], {}
    yield "Reshape", [x, i32([-1, 2])], {}
    yield "DepthToSpace", [floats(1, 1, 2, 4)], {"block_size": 2}
    yield "StridedSlice", [x, i64([0, 2]), i64([0, 0]), i64([1, -1])], {"shrink_axis_mask": 1}
    for value in [floats(2, 2), floats(2), floats()]:
        yield "TensorStridedSliceUpdate", [x, i32([0, 0]), i32([2, 3]), i32([1, 2]), value], {}
    for mode in ["REFLECT", "SYMMETRIC"]:
        yield "MirrorPad", [x, i32([[1, 1], [2, 1]])], {"mode": mode}
        yield "MirrorPad", [x, i32([[2, 0], [0, 3]])], {"mode": mode}
        yield "MirrorPadGrad", [floats(4, 5), i32([[1, 1], [0, 2]])], {"mode": mode}
    for shift, axis in [(-4, 1), ([1, 2, 2], [0, -1, 1]), (1, 2)]:
        yield "Roll", [x, i32(shift), i32(axis)], {}
    for lengths in [[3, 0], [4, 1]]:
        yield "ReverseSequence", [floats(3, 2, 2), i64(lengths)], {"seq_dim": 0, "batch_dim": 1}
    for paddings in [[[1, 0], [2, 2]], [[0, 0], [0, 1]]]:
        yield "SpaceToBatchND", [floats(2, 3, 2, 2), i32([2, 3]), i32(paddings)], {}
    for crops in [[[1, 0], [2, 3]], [[4, 0], [0, 0]], [[3, 2], [0, 0]]]:
        yield "BatchToSpaceND", [floats(6, 2, 2), i64([2, 3]), i32(crops)], {}
    yield "SpaceToBatch", [floats(1, 2, 3, 1), i32([[0, 0], [1, 0]])], {"block_size": 2}
    yield "BatchToSpace", [floats(4, 1, 2, 1), i32([[0, 1], [1, 0]])], {"block_size": 2}


def elements():
    yield "Where", [floats(2, 2, 3)], {}
    yield "Where", [tf.constant(True)], {}
    yield "UnravelIndex", [i32([5, 7]), i32([2, 2, 2])], {}
    yield "UnravelIndex", [i64(8), i64([2, 4])], {}
    yield "ListDiff", [tf.constant(["a", "b", "c", "a"]), tf.constant(["b", "z"])], {}
    yield "Bitcast", [i32([258, -1])], {"type": "int16"}
    yield "Bitcast", [i32([1, 2, 3])], {"type": "int64"}
    yield "Empty", [i32([2, 1])], {"dtype": "int32", "init": True}


def diagonals():
    x, zero = floats(2, 3, 4), tf.constant(0.0)
    yield "Diag", [floats(2, 1)], {}
    yield "DiagPart", [floats(2, 2, 2, 2)], {}
    yield "MatrixDiag", [floats(2, 2)], {}
    yield "MatrixDiagPart", [x], {}
    yield "MatrixSetDiag", [x, floats(2, 3)], {}
    yield "MatrixDiagV2", [floats(2, 2), i32([-1, 0]), i32(-1), i32(-1), zero], {}
    yield "MatrixDiagV3", [floats(2), i32(1), i32(4), i32(4), zero], {}
    yield "MatrixDiagPartV3", [x, i32(4), zero], {}
    for align in ["RIGHT_LEFT", "LEFT_RIGHT"]:
        band = i32([-1, 2])
        yield "MatrixDiagV3", [floats(4, 3), band, i32(3), i32(4), zero + 9], {"align": align}
        yield "MatrixDiagPartV3", [x, band, zero + 9], {"align": align}
        yield "MatrixSetDiagV3", [x[0], floats(4, 3), band], {"align": align}
    for lower, upper in [(0, 1), (-1, 0), (4, 0)]:
        yield "MatrixBandPart", [floats(3, 2), i64(lower), i64(upper)], {}


def segments():
    data, ids, rows = floats(5, 2), i32([1, 1, 1, 3, 3]), i64([4, 0, 4, 2, 1])
    for reduction in ["Sum", "Mean", "Prod", "Min", "Max"]:
        yield f"Segment{reduction}", [data, ids], {}
        yield f"Segment{reduction}", [floats(5, dtype=tf.int64), ids], {}
        if reduction != "Mean":
            yield f"UnsortedSegment{reduction}", [data, i32([1, -1, 0, 1, 1]), i32(2)], {}
    yield "SegmentSum", [data, i32([1, 0, 1, 3, 3])], {}
    for name in ["SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"]:
        yield name, [data, rows, ids], {"sparse_gradient": True}
        yield f"{name}WithNumSegments", [data, rows, ids, i32(5)], {}
        yield f"{name}GradV2", [floats(4, 2), rows, ids, i32(9)], {}
    yield "SparseSegmentMean", [floats(5, 2, dtype=tf.float64), rows, ids], {}
    yield "SparseSegmentSum", [floats(5, 2, dtype=tf.int8), rows, ids], {}
    yield "SparseSegmentSum", [data, rows + 1, ids], {}
    yield "SparseSegmentSumWithNumSegments", [data, rows, ids, i32(3)], {}


def sparse_tensors():
    indices, values, shape = x = sparse()
    other = sparse([(0, 1), (1, 1), (2, 0)])
    shuffled = sparse([(2, 1), (0, 3), (2, 0), (0, 0)])
    yield "SparseToDense", [indices, shape, values, floats()], {}
    yield "SparseToDense", [shuffled[0], shape, values, floats()], {}
    yield "SparseToDense", [i32([2, 0]), i32([3]), i32(7), i32(1)], {"validate_indices": False}
    yield "SparseReorder", shuffled, {}
    yield "SparseFillEmptyRows", [*shuffled, floats()], {}
    yield "RaggedFillEmptyRows", [i64([0, 0, 2]), floats(3), i64(4), floats()], {}
    for new_shape in [[2, -1, 2], [3, -1]]:
        yield "SparseReshape", [indices, shape, i64(new_shape)], {}
    yield "SparseSlice", [*x, i64([0, 1]), i64([9, 2])], {}
    yield "SparseSplit", [i64(1), *x], {"num_split": 3}
    yield "SparseConcat", [list(pair) for pair in zip(x, other)], {"concat_dim": -1}
    for threshold in [0.0, 3.0]:
        yield "SparseAdd", [*x, *other, tf.constant(threshold)], {}
    for keep_dims in [False, True]:
        yield "SparseReduceSum", [*x, i32([-1])], {"keep_dims": keep_dims}
    for name in ["SumSparse", "Max", "MaxSparse"]:
        yield f"SparseReduce{name}", [*x, i32([1])], {"keep_dims": False}
    yield "SparseTensorDenseAdd", [*x, floats(4, 4)], {}
    for name in ["Mul", "Div"]:
        yield f"SparseDenseCwise{name}", [*x, floats(4) + 4], {}
    for a, b in [(False, False), (True, True)]:
        dense = floats(5, 4) if b else floats(4, 5)
        yield "SparseTensorDenseMatMul", [*x, dense], {"adjoint_a": a, "adjoint_b": b}
    yield "SparseTensorDenseMatMul", [*sparse([(0, 4)]), floats(4, 1)], {}


def sets():
    words = tf.constant([["b", "a", "b"], ["c", "e", "d"]])
    members = i64([[0, 0], [0, 1], [0, 2], [1, 0]]), tf.constant(["z", "b", "z", "e"]), i64([2, 3])
    for operation in ["a-b", "b-a", "intersection", "union"]:
        attrs = {"set_operation": operation}
        yield "DenseToDenseSetOperation", [i32([[3, -1], [2, 2]]), i32([[3], [5]])], attrs
        yield "DenseToSparseSetOperation", [words, *members], attrs
    yield "SparseToSparseSetOperation", [*members, *members], {"set_operation": "union"}
    yield "SetSize", members, {}


def ragged_tensors():
    splits, values = [i64([0, 2, 2, 3]), i64([0, 1, 1, 4])], floats(4, 2)
    yield "RaggedRange", [i32([0, 5, 3]), i32([3, 0, 9]), i32(2)], {}
    yield "RaggedRange", [floats(), tf.constant(1.0), tf.constant(0.75)], {}
    yield "RaggedTensorToSparse", [splits, values], {}
    for indices in [[2, 0, 2], [[2], [1]]]:
        rank = 1 + np.ndim(indices)
        yield "RaggedGather", [splits, values, i32(indices)], {"OUTPUT_RAGGED_RANK": int(rank)}
    yield "RaggedGather", [splits, values, i32([3])], {"OUTPUT_RAGGED_RANK": 2}
    for shape in [-1, [4, 1, -1, 2], [2, 3, 2, -1]]:
        attrs = {"row_partition_types": ["ROW_SPLITS"] * 2}
        yield "RaggedTensorToTensor", [i64(shape), values, floats(2), splits], attrs
    attrs = {"row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS"]}
    yield "RaggedTensorToTensor", [i64(-1), values, floats(), [i64(4), i64([0, 2, 2, 2])]], attrs


def encode(value):
    if isinstance(value, list):
        return [encode(item) for item in value]
    values = np.ravel(value.numpy()).tolist()
    if value.dtype == tf.string:
        values = [text.decode() for text in values]
    if value.dtype.is_floating:
        values = [int(x) if abs(x) < 1e9 and x == int(x) else float(f"{x:.7g}") for x in values]
    return {"dtype": value.dtype.name, "shape": list(value.shape), "values": values}


def gradients_of(tape, outputs, inputs):
    """Of each float output, weighted by 1, 2, 3, ...; for each input, or None."""
    outputs = [y for y in outputs if y.dtype.is_floating]
    sources = [x for x in inputs if x.dtype.is_floating]
    if not outputs or not sources:
        return None
    weights = [tf.reshape(tf.range(tf.size(y), dtype=y.dtype) + 1, y.shape) for y in outputs]
    try:
        found = iter(tape.gradient(outputs, sources, weights))
    except LookupError:
        return None
    gradients = [next(found) if x.dtype.is_floating else None for x in inputs]
    return [
        None if g is None else {**encode(tf.convert_to_tensor(g)), "sparse": isinstance(g, tf.IndexedSlices)}
        for g in gradients
    ]  # fmt: skip


def record(op, inputs, attrs):
    # Copies, so that a tensor used twice gets two gradients and none is changed in place.
    inputs = tf.nest.map_structure(lambda x: tf.constant(x.numpy(), x.dtype), list(inputs))
    named = dict(zip((arg.name for arg in op_def_registry.get(op).input_arg), inputs))
    case = {"op": op, "inputs": {name: encode(x) for name, x in named.items()}, "attrs": attrs}
    flat = tf.nest.flatten(inputs)
    try:
        with tf.GradientTape() as tape:
            tape.watch([x for x in flat if x.dtype.is_floating])
            # Python renames a few inputs, but keeps their order.
            function = getattr(tf.raw_ops, op)
            renamed = dict(zip(inspect.signature(function).parameters, inputs))
            outputs = tf.nest.flatten(function(**renamed, **attrs))
    except tf.errors.InvalidArgumentError:
        return {**case, "refused": True}
    return {**case, "outputs": encode(outputs), "gradients": gradients_of(tape, outputs, flat)}


def main():
    families = [gathers, layouts, elements, diagonals, segments, sparse_tensors, sets, ragged_tensors]
    cases = [record(*call) for family in families for call in family()]
    PATH.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases), "utf-8")


if __name__ == "__main__":
    main()
