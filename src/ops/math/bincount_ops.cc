// Counting how often each integer occurs, in dense, ragged and sparse tensors.
#include <algorithm>

#include "base/checked_math.h"
#include "compute/plain_products.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

// Every op here ends with the inputs `size` and `weights`. This checks them and returns the first.
int64_t CheckedBinCount(const ShapeContext& c, const Shape& values) {
  const int size = c.num_inputs() - 2;
  const Shape& weights = c.input(size + 1);
  TL_REQUIRE(weights.num_elements() <= 0 || weights.IsCompatibleWith(values),
             "weights must be empty or have the values' shape ", values, ", but have shape ",
             weights);
  c.RequireScalar(size);
  const std::optional<int64_t> bins = c.IntValue(size);
  TL_REQUIRE(bins.value_or(0) >= 0, "size (", *bins, ") must be non-negative");
  return bins.value_or(kUnknownDim);
}

// `rows` holds the output row of each value, or is absent if there is only one.
void CountValues(KernelContext& c, const Tensor& input, const Tensor& rows = {}) {
  const Tensor values = Cast(input, DType::kInt64);
  const Tensor& weights = c.input(c.num_inputs() - 1);
  const bool is_binary = c.attrs().GetBoolOr("binary_output", false);
  Tensor& output = c.AllocateZeros(0);
  const int64_t bins = output.dim(-1);
  Dispatch(kFloats + kIndices, output.dtype(), [&]<class Element>() {
    using T = Wrapping<Element>;
    T* counts = output.mutable_data<T>();
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t value = values.data<int64_t>()[i];
      TL_REQUIRE(value >= 0, "The values to count must be non-negative, but one is ", value);
      if (value >= bins) continue;
      T& count = counts[(rows ? rows.data<int64_t>()[i] * bins : 0) + value];
      count = is_binary ? 1 : count + (weights.empty() ? 1 : weights.data<T>()[i]);
    }
  });
}

void BincountShape(ShapeContext& c) { c.SetOutput(0, {CheckedBinCount(c, c.input(0))}); }

void DenseBincountShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  input.RequireRankAtMost(2, "input");
  const int64_t bins = CheckedBinCount(c, input);
  if (input.has_rank()) c.SetOutput(0, input.rank() == 2 ? Shape{input.dim(0), bins} : Shape{bins});
}

void DenseBincountKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  if (c.output_shape(0).rank() == 1) return CountValues(c, input);
  Tensor rows(DType::kInt64, input.shape());
  const auto columns = static_cast<size_t>(input.dim(1));
  for (size_t i = 0; i < rows.size(); ++i) rows.mutable_data<int64_t>()[i] = i / columns;
  CountValues(c, input, rows);
}

void RaggedBincountShape(ShapeContext& c) {
  const int64_t splits = c.InputWithRank(0, 1).dim(0);
  TL_REQUIRE(splits != 0, "Splits must be non-empty");
  c.SetOutput(0, {splits == kUnknownDim ? splits : splits - 1, CheckedBinCount(c, c.input(1))});
}

void RaggedBincountKernel(KernelContext& c) {
  const std::span<const int64_t> splits = c.input(0).values<int64_t>();
  Tensor rows(DType::kInt64, c.input(1).shape());
  TL_REQUIRE(splits.front() == 0, "Splits must start with 0, not with ", splits.front());
  TL_REQUIRE(splits.back() == static_cast<int64_t>(rows.size()),
             "Splits must end with the number of values, ", rows.size(), ", not with ",
             splits.back());
  TL_REQUIRE(std::is_sorted(splits.begin(), splits.end()), "Splits must not decrease");
  int64_t* row_of = rows.mutable_data<int64_t>();
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    std::fill(row_of + splits[row], row_of + splits[row + 1], row);
  }
  CountValues(c, c.input(1), rows);
}

void SparseBincountShape(ShapeContext& c) {
  const Shape indices = c.InputWithRank(0, 2);
  const Shape values = c.InputWithRank(1, 1);
  MergeDims(indices.dim(0), values.dim(0), "The numbers of indices and of values");
  const int64_t rank = MergeDims(indices.dim(1), c.InputWithRank(2, 1).dim(0),
                                 "The lengths of an index and of dense_shape");
  TL_REQUIRE(rank != 0, "dense_shape must have at least one dimension");
  const int64_t bins = CheckedBinCount(c, values);
  if (rank == kUnknownDim) return;
  c.SetOutput(0, rank == 1 ? Shape{bins} : Shape{c.ShapeValue(2).dim(0), bins});
}

void SparseBincountKernel(KernelContext& c) {
  const std::span<const int64_t> shape = c.input(2).values<int64_t>();
  Tensor rows(DType::kInt64, c.input(1).shape());
  const int64_t* index = c.input(0).data<int64_t>();
  for (int64_t& row : rows.mutable_values<int64_t>()) {
    row = shape.size() == 1 ? 0 : *index;
    for (const int64_t size : shape) {
      TL_REQUIRE(size > 0 && InRange(*index, size), "Index ", *index, " is not in [0, ", size, ")");
      ++index;
    }
  }
  CountValues(c, c.input(1), rows);
}

}  // namespace

void RegisterBincountOps(OpRegistry& registry) {
  registry.Add("Bincount").SetShape(BincountShape).SetKernel(DenseBincountKernel);
  registry.Add("DenseBincount").SetShape(DenseBincountShape).SetKernel(DenseBincountKernel);
  registry.Add("RaggedBincount").SetShape(RaggedBincountShape).SetKernel(RaggedBincountKernel);
  registry.Add("SparseBincount").SetShape(SparseBincountShape).SetKernel(SparseBincountKernel);
}

}  // namespace tensorloom
