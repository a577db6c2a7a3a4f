// Reductions of the rows that share a segment id, given in any order.
#include "base/element_name.h"
#include "compute/simd.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/segment/segment_gpu.h"
#include "ops/segment/segment_gradients.h"
#include "ops/segment/segment_reducers.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void UnsortedSegmentShape(ShapeContext& c) {
  c.RequireScalar(2);
  const std::optional<int64_t> segments = c.IntValue(2);
  TL_REQUIRE(segments.value_or(0) >= 0, "num_segments = ", *segments, " must not be negative");
  const Shape& data = c.input(0);
  const Shape& ids = c.input(1);
  if (!data.has_rank() || !ids.has_rank()) return;
  TL_REQUIRE(ids.rank() <= data.rank() && ids.IsCompatibleWith(data.Slice(0, ids.rank())),
             "data.shape = ", data, " does not start with segment_ids.shape = ", ids);
  c.SetOutput(0, data.Slice(ids.rank()).WithNewDim(0, segments.value_or(kUnknownDim)));
}

// The ids as int64. A negative one drops its row; one that is too large is an error.
Tensor CheckSegmentIds(const Tensor& segment_ids, int64_t segments) {
  Tensor wide = Cast(segment_ids, DType::kInt64);
  const std::span ids = wide.values<int64_t>();
  for (size_t i = 0; i < ids.size(); ++i) {
    TL_REQUIRE(ids[i] < segments, ElementName("segment_ids", wide.shape(), i), " = ", ids[i],
               " is out of range [0, ", segments, ")");
  }
  return wide;
}

template <class Reducer, class T>
void FoldRows(const T* row, std::span<const int64_t> ids, size_t row_size, T* totals) {
  for (const int64_t id : ids) {
    if (id >= 0) {
      T* total = totals + static_cast<size_t>(id) * row_size;
      size_t i = 0;
      // The gradient of every embedding takes this path. The others stay small instead.
      if constexpr (std::is_same_v<Reducer, segment::Sum> && std::is_same_v<T, float>) {
        for (; i + simd::kLanes <= row_size; i += simd::kLanes) {
          simd::Store(total + i, simd::Load(total + i) + simd::Load(row + i));
        }
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (; i < row_size; ++i) total[i] = Reducer::Fold(total[i], row[i]);
    }
    row += row_size;
  }
}

template <class Reducer>
void UnsortedSegmentKernel(KernelContext& c) {
  const Tensor& data = c.input(0);
  const Tensor ids = data.empty() ? Tensor(DType::kInt64, {0})
                                  : CheckSegmentIds(c.input(1), c.output_shape(0).dim(0));
  const size_t row_size = data.empty() ? 0 : data.size() / ids.size();
  constexpr bool kStartsAtZero = std::is_same_v<Reducer, segment::Sum>;
  Tensor& result = kStartsAtZero ? c.AllocateZeros(0) : c.Allocate(0);
  std::byte* totals = result.mutable_data();
  Dispatch(Reducer::kTypes, data.dtype(), [&]<class T>() {
    T* typed_totals = reinterpret_cast<T*>(totals);
    if constexpr (!kStartsAtZero) {
      const T initial = Reducer::template Initial<T>();
#pragma clang loop unroll(disable) vectorize(disable)
      for (T& total : std::span(typed_totals, result.size())) total = initial;
    }
    FoldRows<Reducer>(data.data<T>(), ids.values<int64_t>(), row_size, typed_totals);
  });
}

}  // namespace

void RegisterUnsortedSegmentOps(OpRegistry& registry) {
  const auto add = [&](const char* reduction, KernelFunction kernel,
                       GradientFunction gradient) -> OpEntry& {
    const auto add_form = [&](const std::string& name) -> OpEntry& {
      return registry.Add(name)
          .SetShape(UnsortedSegmentShape)
          .SetKernel(kernel)
          .SetGradient(gradient);
    };
    // The V2 form of a sorted reduction only adds a promise that its ids are in order.
    add_form(StrCat("Segment", reduction, "V2"));
    return add_form(StrCat("UnsortedSegment", reduction));
  };
  add("Sum", UnsortedSegmentKernel<segment::Sum>, SegmentSumGradient).SetGpu(kGpuSegmentSum);
  add("Prod", UnsortedSegmentKernel<segment::Prod>, SegmentProdGradient);
  add("Min", UnsortedSegmentKernel<segment::Min>, SegmentExtremeGradient);
  add("Max", UnsortedSegmentKernel<segment::Max>, SegmentExtremeGradient);
}

}  // namespace tensorloom
