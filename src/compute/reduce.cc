#include "compute/reduce.h"

#include <algorithm>
#include <limits>

#include "base/nan.h"
#include "compute/fill.h"
#include "compute/reduce_floats.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

template <class T, class Combine>
void Fold(const Tensor& input, ReducedAxis axis, Tensor& output, Combine combine) {
  const T* from = input.data<T>();
  T* totals = output.mutable_data<T>();
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < axis.outer; ++i, totals += axis.inner) {
    if (axis.inner == 1) {
      T total = *from++;
#pragma clang loop interleave(disable) unroll(disable)
      for (size_t k = 1; k < axis.size; ++k) total = combine(total, *from++);
      *totals = total;
      continue;
    }
    std::copy_n(from, axis.inner, totals);
    from += axis.inner;
#pragma clang loop unroll(disable)
    for (size_t k = 1; k < axis.size; ++k) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t j = 0; j < axis.inner; ++j) totals[j] = combine(totals[j], *from++);
    }
  }
}

// Signed sums and products have the same bits as unsigned ones, which wrap.
DType WithoutSign(DType dtype) {
  if (dtype == DType::kInt32) return DType::kUInt32;
  return dtype == DType::kInt64 ? DType::kUInt64 : dtype;
}

Tensor ReduceAxis(Reduction reduction, const Tensor& input, ReducedAxis axis) {
  Tensor output(input.dtype(), {static_cast<int64_t>(axis.outer * axis.inner)});
  if (input.dtype() == DType::kFloat32) {
    ReduceFloats(reduction, input.data<float>(), axis, output.mutable_data<float>());
  } else if (reduction == Reduction::kSum || reduction == Reduction::kProduct) {
    Dispatch(Types<double, Complex128>() + kWideUnsigned, WithoutSign(input.dtype()),
             [&]<class T>() {
               if (reduction == Reduction::kSum) return Fold<T>(input, axis, output, std::plus());
               Fold<T>(input, axis, output, std::multiplies());
             });
  } else {
    Dispatch(Types<double>() + kIndices + kWideUnsigned + kBools, input.dtype(), [&]<class T>() {
      if (reduction == Reduction::kMax) {
        return Fold<T>(input, axis, output, [](T a, T b) { return a < b || IsNan(b) ? b : a; });
      }
      Fold<T>(input, axis, output, [](T a, T b) { return b < a || IsNan(b) ? b : a; });
    });
  }
  return output;
}

// The result of reducing nothing.
Tensor Identities(Reduction reduction, DType dtype, const Shape& shape) {
  if (reduction == Reduction::kSum) return Tensor::Zeros(dtype, shape);
  const bool wants_lowest = reduction == Reduction::kMax;
  Tensor identity;
  if (reduction == Reduction::kProduct) {
    identity = Cast(Tensor::Scalar(1), dtype);
  } else if (IsFloat(dtype)) {
    identity = Cast(Tensor::Scalar(wants_lowest ? -INFINITY : INFINITY), dtype);
  } else {
    Dispatch(kIntegers + kBools, dtype, [&]<class T>() {
      using Limits = std::numeric_limits<T>;
      identity = Tensor::Scalar(wants_lowest ? Limits::lowest() : Limits::max());
    });
  }
  Tensor result(dtype, shape);
  FillElements(result.mutable_data(), result.size(), identity.data(), result.element_size());
  return result;
}

DType AccumulatorType(DType dtype) {
  if (IsHalf(dtype)) return DType::kFloat32;
  if (IsSmallInteger(dtype)) return DType::kInt32;
  return dtype == DType::kComplex64 ? DType::kComplex128 : dtype;
}

}  // namespace

// Each run of neighbouring reduced axes takes one pass, from the innermost out.
Tensor Reduce(Reduction reduction, const Tensor& input, const AxisSet& axes, const Shape& shape) {
  if (input.empty()) return Identities(reduction, input.dtype(), shape);
  const Dims& dims = input.shape().dims();
  Tensor result = Cast(input, AccumulatorType(input.dtype()));
  size_t inner = 1;
  for (size_t axis = dims.size(); axis > 0;) {
    size_t size = 1;
    for (; axis > 0 && (axes[axis - 1] || dims[axis - 1] == 1); --axis) {
      size *= static_cast<size_t>(dims[axis - 1]);
    }
    if (size > 1)
      result = ReduceAxis(reduction, result, {result.size() / size / inner, size, inner});
    if (axis > 0) inner *= static_cast<size_t>(dims[--axis]);
  }
  return Cast(result, input.dtype()).Reshaped(shape);
}

}  // namespace tensorloom
