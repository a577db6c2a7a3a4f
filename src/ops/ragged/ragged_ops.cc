// Ops that make ragged tensors, or pick their rows.
#include <cmath>

#include "base/checked_math.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/gather.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/ragged/row_splits.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void RaggedRangeShape(ShapeContext& c) {
  std::optional<int64_t> rows;
  for (int i = 0; i < 3; ++i) {
    c.input(i).RequireRankAtMost(1, c.input_name(i));
    if (c.input(i).is_scalar()) continue;
    rows = MergeDims(rows.value_or(kUnknownDim), c.input(i).dim(0),
                     "The lengths of starts, limits and deltas");
  }
  c.SetOutput(0, {AddDims(rows.value_or(1), 1)});
  c.SetOutput(1, {kUnknownDim});
}

// Unlike Range, it is empty if the steps lead away from the limit.
template <class T>
int64_t RangeLength(T start, T limit, T delta) {
  TL_REQUIRE(delta != 0, "deltas must not hold 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  double length = 0;
  if constexpr (std::is_integral_v<T>) {
    const auto low = static_cast<uint64_t>(std::min(start, limit));
    const auto high = static_cast<uint64_t>(std::max(start, limit));
    const auto step = static_cast<uint64_t>(delta);
    length = static_cast<double>(CeilDiv(high - low, delta > 0 ? step : 0 - step));
  } else {
    length = std::ceil((limit - start) / delta);
  }
  TL_REQUIRE(length <= INT32_MAX, "A range from ", start, " to ", limit, " by ", delta,
             " is too long");
  return static_cast<int64_t>(length);
}

void RaggedRangeKernel(KernelContext& c) {
  const auto rows = static_cast<size_t>(c.output_shape(0).dim(0) - 1);
  Dims splits(rows + 1, 0);
  Dispatch(kFloats + kIndices, c.output_type(1), [&]<class T>() {
    const auto at = [&](int input, size_t row) {
      return c.input(input).data<T>()[c.input(input).rank() == 0 ? 0 : row];
    };
    for (size_t row = 0; row < rows; ++row) {
      splits[row + 1] = splits[row] + RangeLength(at(0, row), at(1, row), at(2, row));
    }
    T* to = c.Allocate(1, {splits.back()}).mutable_data<T>();
    for (size_t row = 0; row < rows; ++row) {
      // Floats are summed step by step, as TensorFlow does it.
      for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
        to[i] = i == splits[row] ? at(0, row) : to[i - 1] + at(2, row);
      }
    }
  });
  c.SetOutput(0, Tensor::IntVector(c.output_type(0), splits));
}

void RaggedGatherShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 2;
  const int output_levels = c.num_outputs() - 1;
  TL_REQUIRE(output_levels >= levels - 1, "OUTPUT_RAGGED_RANK = ", output_levels, " is too small");
  for (int i = 0; i < levels; ++i) c.InputWithRank(i, 1);
  c.input(levels).RequireRankAtLeast(1, "params_dense_values");
  c.InputWithRank(levels + 1, output_levels - levels + 1);
  for (int i = 0; i < output_levels; ++i) c.SetOutput(i, {kUnknownDim});
  c.SetOutput(output_levels, c.input(levels).WithDim(0, kUnknownDim));
}

// Replaces `rows` by the rows within them, and returns the splits between those.
Dims Descend(const Dims& splits, std::vector<uint32_t>& rows) {
  Dims picked{0};
  for (const uint32_t row : rows)
    picked.push_back(CheckedAdd(picked.back(), splits[row + 1] - splits[row]));
  std::vector<uint32_t> children;
  children.reserve(CheckedTensorSize(DType::kInt64, {picked.back()}));
  for (const uint32_t row : rows) {
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i)
      children.push_back(static_cast<uint32_t>(i));
  }
  rows = std::move(children);
  return picked;
}

void RaggedGatherKernel(KernelContext& c) {
  const int levels = c.num_inputs() - 2;
  const std::vector<Dims> nested = CheckNestedSplits(c.inputs().first(levels), c.input(levels));
  const Tensor indices = CheckIndices(c.input(levels + 1), c.input(0).dim(0) - 1);
  int output = 0;
  // Each axis of the indices but the first becomes a level with rows of one length.
  for (int axis = 1; axis < indices.rank(); ++axis) {
    const int64_t rows = indices.shape().Slice(0, axis).num_elements();
    Dims splits(CheckedTensorSize(DType::kInt64, {CheckedAdd(rows, 1)}));
    for (size_t i = 0; i < splits.size(); ++i)
      splits[i] = static_cast<int64_t>(i) * indices.dim(axis);
    c.SetOutput(output++, Tensor::IntVector(c.input(0).dtype(), splits));
  }
  std::vector<uint32_t> rows(indices.data<uint32_t>(), indices.data<uint32_t>() + indices.size());
  for (int level = 0; level < levels; ++level) {
    const Dims splits = Descend(nested[level], rows);
    if (level > 0 || indices.rank() > 0)
      c.SetOutput(output++, Tensor::IntVector(c.input(0).dtype(), splits));
  }
  c.SetOutput(output, TakeRows(c.input(levels), rows));
}

void RaggedGatherGradient(GradientContext& c) {
  const int values = c.num_inputs() - 2;
  Values inputs = c.inputs();
  inputs[values] = Emit("Range", {IntScalar(0), DimOf(c.input(values), 0), IntScalar(1)});
  const Value rows = EmitAll("RaggedGather", inputs, c.attrs().Pick({"OUTPUT_RAGGED_RANK"})).back();
  c.Set(values, IndexedSlices(c.upstream(c.num_outputs() - 1), rows, ShapeOf(c.input(values))));
}

}  // namespace

void RegisterRaggedOps(OpRegistry& registry) {
  registry.Add("RaggedRange")
      .SetShape(RaggedRangeShape)
      .SetKernel(RaggedRangeKernel, Widen::kHalves)
      .SetNotDifferentiable();
  registry.Add("RaggedGather")
      .SetShape(RaggedGatherShape)
      .SetKernel(RaggedGatherKernel)
      .SetGradient(RaggedGatherGradient);
}

}  // namespace tensorloom
