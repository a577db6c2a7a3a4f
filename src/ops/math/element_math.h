// Functions on the values that an element-wise lambda sees: simd::F32x4, and single numbers.
#pragma once

#include <cmath>
#include <type_traits>

#include "base/nan.h"
#include "compute/vector_math.h"
#include "tensor/element_types.h"

namespace tensorloom::math {

using simd::Abs;
using simd::Ceil;
using simd::Erf;
using simd::Erfc;
using simd::Exp;
using simd::Expm1;
using simd::F32x4;
using simd::Floor;
using simd::Log;
using simd::Log1p;
using simd::Max;
using simd::Min;
using simd::Round;
using simd::Sigmoid;
using simd::Sqrt;
using simd::Tanh;

template <class T>
T Constant(double value) {
  if constexpr (std::is_same_v<T, F32x4>) {
    return simd::Splat(static_cast<float>(value));
  } else {
    return static_cast<T>(value);
  }
}

// The most negative integer stays as it is.
template <class T>
T Negate(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(x));
  } else {
    return -x;
  }
}

template <class T>
T Conj(T x) {
  if constexpr (kIsComplex<T>) {
    return std::conj(x);
  } else {
    return x;
  }
}

// NaN when either is NaN.
template <class T>
T Max(T x, T y) {
  return x < y || IsNan(y) ? y : x;
}

template <class T>
T Min(T x, T y) {
  return y < x || IsNan(y) ? y : x;
}

inline double Abs(double x) { return std::fabs(x); }
inline double Floor(double x) { return std::floor(x); }
inline double Ceil(double x) { return std::ceil(x); }
inline double Round(double x) { return std::nearbyint(x); }
inline double Erf(double x) { return std::erf(x); }
inline double Erfc(double x) { return std::erfc(x); }
inline double Sqrt(double x) { return std::sqrt(x); }
inline double Exp(double x) { return std::exp(x); }
inline double Expm1(double x) { return std::expm1(x); }
inline double Log(double x) { return std::log(x); }
inline double Log1p(double x) { return std::log1p(x); }
inline double Tanh(double x) { return std::tanh(x); }
inline double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

Complex128 Sqrt(Complex128 z);
Complex128 Exp(Complex128 z);
Complex128 Expm1(Complex128 z);
Complex128 Log(Complex128 z);
Complex128 Log1p(Complex128 z);
Complex128 Tanh(Complex128 z);
Complex128 Sigmoid(Complex128 z);

template <class T>
T Divide(T x, T y) {
  return x / y;
}
Complex128 Divide(Complex128 x, Complex128 y);

}  // namespace tensorloom::math
