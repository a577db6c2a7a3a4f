#include "ops/array/shape_arithmetic.h"

#include "framework/kernel_context.h"

namespace tensorloom {

Value Fold(std::string_view op, std::initializer_list<Value> inputs, const Attrs& attrs) {
  std::vector<Tensor> constants;
  DTypes types;
  for (const Value& input : inputs) {
    if (input.constant() == nullptr) return Emit(op, inputs, attrs);
    constants.push_back(*input.constant());
    types.push_back(input.dtype());
  }
  const Ref<BoundOp> bound = BoundOp::Bind(OpRegistry::Global().Get(op), attrs, types);
  Environment environment;
  Tensor result;
  RunKernel({*bound, "", environment, constants, {&result, 1}});
  return result;
}

Value FoldCast(const Value& integers, DType dtype) {
  return integers.dtype() == dtype ? integers : Fold("Cast", {integers}, {{"DstT", dtype}});
}

Value DimOf(const Value& value, int axis) {
  const int64_t size = value.shape().dim(axis);
  if (size != kUnknownDim) return IntScalar(size);
  return Emit("StridedSlice",
              {ShapeOf(value), IntVector({axis}), IntVector({axis + 1}), IntVector({1})},
              {{"shrink_axis_mask", 1}});
}

Value SubVector(const Value& vector, const Value& begin, const Value& end) {
  const Value first = Fold("Pack", {begin});
  return Fold("StridedSlice", {vector, first, end ? Fold("Pack", {end}) : first, IntVector({1})},
              {{"end_mask", end ? 0 : 1}});
}

Value ProductOf(const Value& vector) { return Fold("Prod", {vector, IntScalar(0)}); }

Value RangeTo(const Value& limit) { return Fold("Range", {IntScalar(0), limit, IntScalar(1)}); }

Value SumAll(const Value& value) { return ReduceSum(value, RangeTo(RankOf(value))); }

Value GatherRows(const Value& params, const Value& indices) {
  return Emit("GatherV2", {params, indices, IntScalar(0)});
}

Value PositionsOf(const Value& value) {
  return ReshapeLike(Emit("Range", {IntScalar(0), SizeOf(value), IntScalar(1)}), value);
}

Value SumAtPositions(const Value& gradient, const Value& positions, const Value& source) {
  return ReshapeLike(Emit("UnsortedSegmentSum", {gradient, positions, SizeOf(source)}), source);
}

}  // namespace tensorloom
