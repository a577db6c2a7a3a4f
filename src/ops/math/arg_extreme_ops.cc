// ArgMax and ArgMin. The first of equal extremes wins, and a NaN never does.
#include <algorithm>
#include <limits>

#include "compute/reduce_floats.h"
#include "compute/simd.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/math/reduction_gpu.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

// From this length, finding a row's extreme with vectors and then its place is the quickest.
constexpr size_t kLongRow = 32;

void ArgExtremeShape(ShapeContext& c) {
  c.RequireScalar(1);
  const Shape& input = c.input(0);
  if (!input.has_rank()) return;
  const std::optional<int64_t> dimension = c.IntValue(1);
  if (!dimension) return c.SetOutput(0, Shape::UnknownOfRank(input.rank() - 1));
  const int axis = NormalizeAxis(*dimension, input.rank(), "dimension");
  TL_REQUIRE(input.dim(axis) != 0, "Reduction axis ", axis, " is empty in shape ", input);
  c.SetOutput(0, input.WithoutDim(axis));
}

template <class T>
size_t FindExtreme(bool largest, const T* values, size_t size, size_t stride) {
  using Limits = std::numeric_limits<T>;
  T best = largest ? Limits::lowest() : Limits::max();
  size_t place = 0;
  for (size_t i = 0; i < size; ++i) {
    const T value = values[i * stride];
    const bool is_better = largest ? value > best : value < best;
    best = is_better ? value : best;
    place = is_better ? i : place;
  }
  return place;
}

size_t FindInLongRow(bool largest, const float* values, size_t size) {
  const float found = largest ? LargestNumber(values, size) : SmallestNumber(values, size);
  const bool counts = (largest ? found : -found) > std::numeric_limits<float>::lowest();
  return counts ? std::find(values, values + size, found) - values : 0;
}

// Makes four searches side by side, with no branch to mispredict.
void FindFloats(bool largest, const float* values, ReducedAxis axis, int64_t* places) {
  const auto [outer, size, inner] = axis;
  const size_t count = outer * inner;
  if (inner == 1 && size >= kLongRow) {
    for (size_t i = 0; i < count; ++i) places[i] = FindInLongRow(largest, values + i * size, size);
    return;
  }
  const simd::F32x4 sign = simd::Splat(largest ? 1.0F : -1.0F);
  for (size_t first = 0; first < count; first += simd::kLanes) {
    const size_t lanes = std::min<size_t>(simd::kLanes, count - first);
    const float* from[simd::kLanes];
    for (size_t lane = 0; lane < simd::kLanes; ++lane) {
      const size_t number = first + std::min(lane, lanes - 1);
      from[lane] = values + number / inner * size * inner + number % inner;
    }
    simd::F32x4 best = simd::Splat(std::numeric_limits<float>::lowest());
    simd::I32x4 place = {};
#pragma clang loop unroll(disable)
    for (size_t i = 0, at = 0; i < size; ++i, at += inner) {
      const simd::F32x4 x = simd::F32x4{from[0][at], from[1][at], from[2][at], from[3][at]} * sign;
      place = simd::Select(x > best, simd::Splat(static_cast<int32_t>(i)), place);
      best = simd::FastMax(best, x);
    }
    for (size_t lane = 0; lane < lanes; ++lane) places[first + lane] = place[lane];
  }
}

void ArgExtremeKernel(KernelContext& c) {
  const Tensor input =
      c.input(0).dtype() == DType::kBool ? Cast(c.input(0), DType::kInt32) : c.input(0);
  Tensor places(DType::kInt64, c.output_shape(0));
  if (!places.empty()) {
    const bool largest = c.op_name() == "ArgMax";
    const int axis = NormalizeAxis(c.input(1).ToInt("dimension"), input.rank());
    const auto size = static_cast<size_t>(input.dim(axis));
    const auto inner = static_cast<size_t>(input.shape().Slice(axis + 1).num_elements());
    Dispatch(kWideReals, input.dtype(), [&]<class T>() {
      int64_t* place = places.mutable_data<int64_t>();
      if constexpr (std::is_same_v<T, float>) {
        FindFloats(largest, input.data<T>(), {places.size() / inner, size, inner}, place);
      } else {
        for (size_t first = 0; first < input.size(); first += size * inner) {
          for (size_t j = 0; j < inner; ++j) {
            *place++ = FindExtreme(largest, input.data<T>() + first + j, size, inner);
          }
        }
      }
    });
  }
  c.SetOutput(0, Cast(places, c.output_type(0)));
}

}  // namespace

void RegisterArgExtremeOps(OpRegistry& registry) {
  for (const char* name : {"ArgMax", "ArgMin"}) {
    registry.Add(name)
        .SetShape(ArgExtremeShape)
        .SetKernel(ArgExtremeKernel, Widen::kAll)
        .SetNotDifferentiable()
        .SetGpu(kGpuArgExtreme);
  }
}

}  // namespace tensorloom
