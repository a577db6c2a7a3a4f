// Ops that rank the elements along the last axis: the greatest few, or the nth.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "base/edition.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/gather.h"
#include "ops/nn/top_k_gpu.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

// Every dtype is ranked by keys of one type, so that there is one copy of the sorting code.
struct Ranked {
  uint64_t key;
  uint32_t index;

  // Greater values come first, and equal ones keep their order.
  bool operator<(const Ranked& other) const {
    return key != other.key ? key > other.key : index < other.index;
  }
};

// NaN ranks above everything.
template <class T>
uint64_t KeyOf(T value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return UINT64_MAX;
    const auto bits = std::bit_cast<uint64_t>(value + 0.0);
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

// Lists the elements of a row that may be among the greatest `count`, and returns the list's end.
// Whenever it is full, all but those are dropped, and the least is the bar for the rest of the row.
template <class T>
Ranked* ListCandidates(std::span<const T> row, size_t count, std::span<Ranked> list) {
  Ranked* const first = list.data();
  Ranked* end = first;
  bool has_bar = false;
  T bar = {};
  for (uint32_t i = 0; i < row.size(); ++i) {
    if (has_bar && row[i] <= bar) continue;
    if (end == first + list.size()) {
      std::nth_element(first, first + count - 1, end);
      end = first + count;
      bar = row[end[-1].index];
      has_bar = true;
    }
    *end++ = {KeyOf(row[i]), i};
  }
  return end;
}

// The indices of the elements whose ranks are [first, end) in each row, given `shape`.
Tensor IndicesByRank(const Tensor& input, size_t first, size_t end, const Shape& shape) {
  Tensor indices(DType::kInt32, shape);
  if (indices.empty()) return indices;
  const auto length = static_cast<size_t>(input.dim(-1));
  constexpr uint64_t kSpare = 1024;
  std::vector<Ranked> list(std::min<uint64_t>(length, uint64_t{end} * 2 + kSpare));
  Ranked* const row = list.data();
  int32_t* to = indices.mutable_data<int32_t>();
  for (size_t start = 0; start < input.size(); start += length) {
    Ranked* row_end = nullptr;
    Dispatch(kWideReals, input.dtype(), [&]<class T>() {
      row_end = ListCandidates<T>({input.data<T>() + start, length}, end, list);
    });
    if (first > 0) std::nth_element(row, row + first, row_end);
    std::partial_sort(row + first, row + end, row_end);
    for (size_t i = first; i < end; ++i) *to++ = static_cast<int32_t>(row[i].index);
  }
  return indices;
}

Tensor TakeFromRows(const Tensor& input, const Tensor& indices) {
  Tensor values(input.dtype(), indices.shape());
  if (!values.empty()) GatherInto(input, indices, input.rank() - 1, input.rank() - 1, values);
  return values;
}

// An attribute in the first version of an op, and its last input in the second.
std::optional<int64_t> CountOf(ShapeContext& c) {
  if (c.attrs().Has("k")) return c.attrs().GetInt("k");
  c.RequireScalar(c.num_inputs() - 1);
  return c.IntValue(c.num_inputs() - 1);
}

void TopKShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  input.RequireRankAtLeast(1, "input");
  const int64_t size = input.dim(-1);
  const std::optional<int64_t> k = CountOf(c);
  TL_REQUIRE(!k || *k >= 0, "k must not be negative, but is ", *k);
  TL_REQUIRE(!k || size == kUnknownDim || *k <= size, "k is ", *k,
             ", but the last axis of the input ", input, " has fewer elements");
  TL_REQUIRE(c.output_type(1) != DType::kInt16 || size <= INT16_MAX + 1,
             "int16 cannot index the last axis of the input ", input);
  for (const int output : {0, 1}) c.SetOutput(output, input.WithDim(-1, k.value_or(kUnknownDim)));
}

void TopKKernel(KernelContext& c) {
  const Shape& shape = c.output_shape(0);
  const Tensor indices = IndicesByRank(c.input(0), 0, static_cast<size_t>(shape.dim(-1)), shape);
  c.SetOutput(0, TakeFromRows(c.input(0), indices));
  c.SetOutput(1, Cast(indices, c.output_type(1)));
}

void TopKGradient(GradientContext& c) {
  const Value shape = ShapeOf(c.input(0));
  const auto slice = [&](int64_t begin, int64_t end, const char* mask) {
    return Emit("StridedSlice", {shape, IntVector({begin}), IntVector({end}), IntVector({1})},
                {{mask, 1}});
  };
  const Value rows = slice(0, -1, "begin_mask");
  const Value row_numbers =
      Emit("Range", {IntScalar(0), Emit("Prod", {rows, IntScalar(0)}), IntScalar(1)});
  const Value starts =
      Reshape(row_numbers * slice(-1, 0, "end_mask"), ConcatVectors({rows, IntVector({1})}));
  const Value places = CastTo(c.output(1), DType::kInt32) + starts;
  c.Set(0, Reshape(Emit("UnsortedSegmentSum", {c.upstream(0), places, SizeOf(c.input(0))}), shape));
}

void NthElementShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  input.RequireRankAtLeast(1, "input");
  const std::optional<int64_t> n = CountOf(c);
  TL_REQUIRE(!n || (*n >= 0 && (input.dim(-1) == kUnknownDim || *n < input.dim(-1))), "n is ", *n,
             ", which is no index into the last axis of the input ", input);
  c.SetOutput(0, input.WithoutDim(-1));
}

void NthElementKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const int64_t n = c.input(1).ToInt("n");
  const auto rank = static_cast<size_t>(c.attrs().GetBool("reverse") ? n : input.dim(-1) - 1 - n);
  const Tensor indices = IndicesByRank(input, rank, rank + 1, input.shape().WithDim(-1, 1));
  c.SetOutput(0, TakeFromRows(input, indices).Reshaped(c.output_shape(0)));
}

// Equal elements share the gradient.
void NthElementGradient(GradientContext& c) {
  const Value last = IntScalar(-1);
  const Value is_nth = CastTo(Emit("Equal", {c.input(0), Emit("ExpandDims", {c.output(), last})}),
                              c.input(0).dtype());
  c.Set(0, is_nth / ReduceSum(is_nth, last, true) * Emit("ExpandDims", {c.upstream(), last}));
}

void InTopKShape(ShapeContext& c) {
  CountOf(c);
  c.SetOutput(0, {MergeDims(c.InputWithRank(0, 2).dim(0), c.InputWithRank(1, 1).dim(0),
                            "The number of rows of predictions and the number of targets")});
}

// False when it cannot be told: for a target out of range, or a prediction that is not finite.
bool IsInTop(std::span<const float> predictions, int64_t target, int64_t k) {
  if (!InRange(target, predictions.size())) return false;
  int64_t better = 0;
  for (const float prediction : predictions) {
    if (!std::isfinite(prediction)) return false;
    better += prediction > predictions[target] ? 1 : 0;
  }
  return better < k;
}

void InTopKKernel(KernelContext& c) {
  const int64_t k = c.attrs().Has("k") ? c.attrs().GetInt("k") : c.input(2).ToInt("k");
  const auto classes = static_cast<size_t>(c.input(0).dim(1));
  const float* row = c.input(0).data<float>();
  bool* result = c.Allocate(0).mutable_data<bool>();
  for (const int64_t target : c.input(1).ToInts()) {
    *result++ = IsInTop({row, classes}, target, k);
    row += classes;
  }
}

}  // namespace

void RegisterTopKOps(OpRegistry& registry) {
  for (const char* name : {"TopK", "TopKV2"}) {
    registry.Add(name)
        .SetShape(TopKShape)
        .SetKernel(TopKKernel, Widen::kAll)
        .SetGradient(TopKGradient)
        .SetGpu(kGpuTopK);
  }
  if (kLite) return;
  registry.Add("NthElement")
      .SetShape(NthElementShape)
      .SetKernel(NthElementKernel, Widen::kAll)
      .SetGradient(NthElementGradient);
  for (const char* name : {"InTopK", "InTopKV2"}) {
    registry.Add(name).SetShape(InTopKShape).SetKernel(InTopKKernel).SetNotDifferentiable();
  }
}

}  // namespace tensorloom
