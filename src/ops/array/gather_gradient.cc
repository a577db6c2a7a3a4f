#include "ops/array/gather_gradient.h"

#include "ops/array/shape_arithmetic.h"

namespace tensorloom {
namespace {

Shape StaticParamsShape(const GradientContext& c) {
  const Value& params = c.input(0);
  return params.dtype() == DType::kResource ? HandleInfoOf(params).shape : params.shape();
}

Value ParamsShape(const GradientContext& c) {
  const Value& params = c.input(0);
  return params.dtype() == DType::kResource ? VariableShapeOf(params) : ShapeOf(params);
}

Value WideIndices(const GradientContext& c) {
  return IsIndex(c.input(1).dtype()) ? c.input(1) : CastTo(c.input(1), DType::kInt32);
}

// The shape of as many rows of params as there are `indices`.
Value RowsShape(const GradientContext& c, const Value& params_shape, const Value& indices) {
  const Shape rows = StaticParamsShape(c).WithDim(0, indices.shape().num_elements());
  // Reshape can work out the number of rows, unless they are empty.
  if (rows.is_known() || rows.Slice(1).num_elements() > 0) return IntVector(rows.dims());
  return ConcatVectors({Fold("Pack", {SizeOf(indices)}), SubVector(params_shape, IntScalar(1))});
}

// For an op whose result is the rows of params at its indices, taken in row-major order.
IndexedSlices RowGradient(GradientContext& c, bool is_list_of_rows) {
  Value indices = WideIndices(c);
  const Value shape = ParamsShape(c);
  if (indices.rank() != 1) indices = Reshape(indices, IntVector({-1}));
  if (!is_list_of_rows) {
    const Value& upstream = c.upstream();
    return {Reshape(upstream, RowsShape(c, shape, indices)), indices, shape};
  }
  if (!c.raw_upstream().is_sparse()) return {c.upstream(), indices, shape};
  const IndexedSlices& upstream = c.raw_upstream().sparse();
  return {upstream.values(), GatherRows(indices, upstream.indices()), shape};
}

// With params seen as [batches, outer, limit, inner] and indices as [batches, count], each slice of
// the result is one of batches * outer * limit rows. Numbering those saves transposing anything.
Value DenseGradient(GradientContext& c, const Value& axis, const Value& batch_dims) {
  const Value zero = IntScalar(0);
  const Value one = IntScalar(1);
  const Value shape = ParamsShape(c);
  const Value next_axis = Fold("AddV2", {axis, one});
  const Value batches = ProductOf(SubVector(shape, zero, batch_dims));
  const Value outer = ProductOf(SubVector(shape, batch_dims, axis));
  const Value limit = ProductOf(SubVector(shape, axis, next_axis));
  const Value inner = ProductOf(SubVector(shape, next_axis));
  const Value count = ProductOf(SubVector(ShapeOf(c.input(1)), batch_dims));
  const Value blocks = Fold("Mul", {batches, outer});

  const Value firsts = Emit("Range", {zero, blocks, one}) * limit;
  const Value block_starts = Reshape(firsts, Fold("Pack", {batches, outer, one}));
  const Value indices = CastTo(c.input(1), DType::kInt32);
  const Value rows = block_starts + Reshape(indices, Fold("Pack", {batches, one, count}));
  const Value slices = Reshape(c.upstream(), Fold("Pack", {batches, outer, count, inner}));
  return Reshape(Emit("UnsortedSegmentSum", {slices, rows, Fold("Mul", {blocks, limit})}), shape);
}

}  // namespace

void SetGatherGradient(GradientContext& c, const Value& axis) {
  const int64_t given_batch_dims = c.attrs().GetIntOr("batch_dims", 0);
  bool is_first_axis = !axis && given_batch_dims == 0;
  if (axis && axis.constant() != nullptr) {
    const int64_t given = axis.constant()->ToInt("axis");
    is_first_axis = given == 0 || (given < 0 && given == -c.input(0).rank());
  }
  if (is_first_axis) return c.Set(0, RowGradient(c, c.input(1).rank() == 1));

  Value batch_dims = IntScalar(given_batch_dims);
  if (given_batch_dims < 0) batch_dims = Fold("AddV2", {batch_dims, RankOf(c.input(1))});
  const Value from_start =
      axis ? Fold("FloorMod", {FoldCast(axis), RankOf(c.input(0))}) : batch_dims;
  c.Set(0, DenseGradient(c, from_start, batch_dims));
}

void GatherNdGradient(GradientContext& c) {
  const Shape& tuples = c.input(1).shape();
  if (tuples.dim(-1) == 1 && c.attrs().GetStringOr("bad_indices_policy", "") != "IGNORE") {
    return c.Set(0, RowGradient(c, tuples.rank() == 2));
  }
  Value updates = c.upstream();
  if (tuples.dim(-1) == 0)
    return c.Set(0, ReduceSum(updates, RangeTo(IntScalar(tuples.rank() - 1))));
  Value indices = WideIndices(c);
  if (tuples.rank() < 2) {
    // ScatterNd does not take a lone index vector.
    indices = Emit("ExpandDims", {indices, IntScalar(0)});
    updates = Emit("ExpandDims", {updates, IntScalar(0)});
  }
  c.Set(0, Emit("ScatterNd", {indices, updates, FoldCast(ParamsShape(c), indices.dtype())},
                c.attrs().Pick({"bad_indices_policy"})));
}

}  // namespace tensorloom
