// Ops that make a tensor from a few numbers.
#include <cmath>

#include "base/checked_math.h"
#include "base/edition.h"
#include "compute/fill.h"
#include "framework/common_effects.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/fill_gpu.h"
#include "ops/array/known_ints.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/list/variant.h"
#include "ops/math/elementwise_gpu.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void FillWith(Tensor& output, const Tensor& value) {
  FillElements(output.mutable_data(), output.size(), value.data(), output.element_size());
}

// Old graphs give some scalars as vectors of one element.
void RequireScalarLike(const ShapeContext& c, int index) {
  const Shape& shape = c.input(index);
  TL_REQUIRE(shape.is_scalar() || shape.IsCompatibleWith({1}), c.input_name(index),
             " must be a scalar, but has shape ", shape);
}

void FillShape(ShapeContext& c) {
  c.input(0).RequireRankAtMost(1, "dims");
  RequireScalarLike(c, 1);
  const KnownInts sizes(c, 0);
  const Shape unknown = Shape::UnknownOfRank(sizes.size());
  if (!unknown.has_rank()) return;
  Dims dims = unknown.dims();
  for (size_t i = 0; i < dims.size(); ++i) {
    TL_REQUIRE(sizes[i].value_or(0) >= 0, "dims[", i, "] = ", *sizes[i], " must not be negative");
    dims[i] = sizes[i].value_or(kUnknownDim);
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

void FillKernel(KernelContext& c) { FillWith(c.Allocate(0), c.input(1)); }

void FillGradient(GradientContext& c) { c.Set(1, ReshapeLike(SumAll(c.upstream()), c.input(1))); }

void EmptyShape(ShapeContext& c) {
  c.InputWithRank(0, 1);
  c.SetOutput(0, c.ShapeValue(0));
}

// Zeros even without the attribute `init`, so that no run can see what another left in memory.
void EmptyKernel(KernelContext& c) { c.AllocateZeros(0); }

void ZerosLikeKernel(KernelContext& c) {
  if (c.output_type(0) == DType::kVariant) return c.SetOutput(0, ZerosLikeTensor(c.input(0)));
  if (IsHandle(c.output_type(0))) {
    Fail(Code::kUnimplemented, "A tensor of dtype ", c.output_type(0), " has no zeros");
  }
  Tensor& output = c.AllocateOver(0, {0});
  std::memset(output.mutable_data(), 0, output.size_in_bytes());
}

void OnesLikeKernel(KernelContext& c) {
  FillWith(c.AllocateOver(0, {0}), Cast(Tensor::Scalar<int32_t>(1), c.output_type(0)));
}

// `value` as the nearest number of a float dtype.
double RoundTo(DType dtype, double value) {
  return Cast(Tensor::Scalar(value), dtype).ToDouble("value");
}

template <class T>
void RequireRangeDirection(T start, T limit, T delta) {
  TL_REQUIRE(delta != 0, "delta must not be 0");
  TL_REQUIRE(delta > 0 ? start <= limit : start >= limit, "Steps of delta = ", delta,
             " do not lead from start = ", start, " to limit = ", limit);
}

int64_t IntegerRangeSize(int64_t start, int64_t limit, int64_t delta) {
  RequireRangeDirection(start, limit, delta);
  // The distance between two int64 values needs all 64 bits.
  const auto low = static_cast<uint64_t>(std::min(start, limit));
  const auto high = static_cast<uint64_t>(std::max(start, limit));
  const uint64_t step = delta > 0 ? delta : 0 - static_cast<uint64_t>(delta);
  const uint64_t size = CeilDiv(high - low, step);
  TL_REQUIRE(size <= INT64_MAX, "A range of ", size, " elements is too long");
  return static_cast<int64_t>(size);
}

// Each step rounds to the dtype, or a range that ends near a multiple of delta could differ in
// length from TensorFlow's.
int64_t FloatRangeSize(DType dtype, double start, double limit, double delta) {
  RequireRangeDirection(start, limit, delta);
  const double size = std::ceil(RoundTo(dtype, RoundTo(dtype, limit - start) / delta));
  TL_REQUIRE(size < 0x1p63, "A range from ", start, " to ", limit, " by ", delta, " is too long");
  return static_cast<int64_t>(size);
}

void RangeShape(ShapeContext& c) {
  for (int i = 0; i < 3; ++i) RequireScalarLike(c, i);
  const Tensor* start = c.value(0);
  const Tensor* limit = c.value(1);
  const Tensor* delta = c.value(2);
  if (start == nullptr || limit == nullptr || delta == nullptr) {
    c.SetOutput(0, {kUnknownDim});
  } else if (IsInteger(c.output_type(0))) {
    c.SetOutput(
        0, {IntegerRangeSize(start->ToInt("start"), limit->ToInt("limit"), delta->ToInt("delta"))});
  } else {
    c.SetOutput(0, {FloatRangeSize(c.output_type(0), start->ToDouble("start"),
                                   limit->ToDouble("limit"), delta->ToDouble("delta"))});
  }
}

template <class T>
void WriteSteps(std::span<T> values, T start, T step) {
  for (size_t i = 0; i < values.size(); ++i) values[i] = start + static_cast<T>(i) * step;
}

void RangeKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  const auto write = [&]<class T>() {
    WriteSteps(output.mutable_values<T>(), *c.input(0).data<T>(), *c.input(2).data<T>());
  };
  if (IsFloat(output.dtype())) {
    Dispatch(kFloats, output.dtype(), write);
  } else if (output.element_size() == 4) {
    // Unsigned, since `i * step` can wrap on the way to a value that fits.
    write.operator()<uint32_t>();
  } else {
    write.operator()<uint64_t>();
  }
}

void LinSpaceShape(ShapeContext& c) {
  for (int i = 0; i < 3; ++i) c.RequireScalar(i);
  const std::optional<int64_t> count = c.IntValue(2);
  TL_REQUIRE(count.value_or(1) > 0, "num = ", *count, " must be positive");
  c.SetOutput(0, {count.value_or(kUnknownDim)});
}

void LinSpaceKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  Dispatch(kFloats, output.dtype(), [&]<class T>() {
    const std::span<T> values = output.mutable_values<T>();
    const T start = *c.input(0).data<T>();
    const T stop = *c.input(1).data<T>();
    if (values.size() > 1) {
      WriteSteps(values, start, (stop - start) / static_cast<T>(values.size() - 1));
      values.back() = stop;
    }
    values.front() = start;
  });
}

// Where the new axis goes, for indices of known rank.
int OneHotAxis(const Attrs& attrs, int indices_rank) {
  const int64_t axis = attrs.GetInt("axis");
  TL_REQUIRE(axis >= -1 && axis <= indices_rank, "axis = ", axis, " is not in [-1, ",
             indices_rank + 1, ")");
  return axis == -1 ? indices_rank : static_cast<int>(axis);
}

void OneHotShape(ShapeContext& c) {
  for (int i = 1; i < 4; ++i) c.RequireScalar(i);
  const std::optional<int64_t> depth = c.IntValue(1);
  TL_REQUIRE(depth.value_or(0) >= 0, "depth = ", *depth, " must not be negative");
  const Shape& indices = c.input(0);
  if (!indices.has_rank()) return;
  c.SetOutput(
      0, indices.WithNewDim(OneHotAxis(c.attrs(), indices.rank()), depth.value_or(kUnknownDim)));
}

void OneHotKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;
  FillWith(output, c.input(3));

  const Tensor indices = Cast(c.input(0), DType::kInt64);
  const int axis = OneHotAxis(c.attrs(), indices.rank());
  const int64_t depth = output.dim(axis);
  const auto inner = static_cast<size_t>(indices.shape().Slice(axis).num_elements());
  DispatchWidth(output.element_size(), [&]<class T>() {
    const T on_value = *c.input(2).data<T>();
    T* block = output.mutable_data<T>();
    for (size_t first = 0; first < indices.size(); first += inner, block += depth * inner) {
      const int64_t* row = indices.data<int64_t>() + first;
      for (size_t i = 0; i < inner; ++i) {
        if (InRange(row[i], depth)) block[static_cast<size_t>(row[i]) * inner + i] = on_value;
      }
    }
  });
}

}  // namespace

void RegisterFillOps(OpRegistry& registry) {
  registry.Add("Fill")
      .SetShape(FillShape)
      .SetKernel(FillKernel)
      .SetGradient(FillGradient)
      .SetGpu(kGpuFill);
  registry.Add("ZerosLike")
      .SetShape(UnchangedShape)
      .SetKernel(ZerosLikeKernel)
      .SetNotDifferentiable()
      .SetGpu(kGpuZerosLike);
  registry.Add("OnesLike")
      .SetShape(UnchangedShape)
      .SetKernel(OnesLikeKernel)
      .SetNotDifferentiable()
      .SetGpu(kGpuElementwise);
  registry.Add("Range")
      .SetShape(RangeShape)
      .SetKernel(RangeKernel, Widen::kAll)
      .SetNotDifferentiable();
  registry.Add("OneHot")
      .SetShape(OneHotShape)
      .SetKernel(OneHotKernel)
      .SetNotDifferentiable()
      .SetGpu(kGpuOneHot);
  if (kLite) return;
  registry.Add("LinSpace")
      .SetShape(LinSpaceShape)
      .SetKernel(LinSpaceKernel, Widen::kHalves)
      .SetNotDifferentiable();
  registry.Add("Empty")
      .SetShape(EmptyShape)
      .SetKernel(EmptyKernel)
      .SetNotDifferentiable()
      .SetEffects(kNoAccess);
}

}  // namespace tensorloom
