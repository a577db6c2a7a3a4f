// The C++ type of each dtype's elements.
#pragma once

#include <complex>
#include <string_view>

#include "base/dtype.h"
#include "base/half.h"

namespace tensorloom {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
inline constexpr DType kDTypeOf = DType::kInvalid;
// clang-format off
template <> inline constexpr DType kDTypeOf<float> = DType::kFloat32;
template <> inline constexpr DType kDTypeOf<double> = DType::kFloat64;
template <> inline constexpr DType kDTypeOf<Half> = DType::kFloat16;
template <> inline constexpr DType kDTypeOf<BFloat16> = DType::kBFloat16;
template <> inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <> inline constexpr DType kDTypeOf<int16_t> = DType::kInt16;
template <> inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <> inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <> inline constexpr DType kDTypeOf<uint8_t> = DType::kUInt8;
template <> inline constexpr DType kDTypeOf<uint16_t> = DType::kUInt16;
template <> inline constexpr DType kDTypeOf<uint32_t> = DType::kUInt32;
template <> inline constexpr DType kDTypeOf<uint64_t> = DType::kUInt64;
template <> inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <> inline constexpr DType kDTypeOf<Complex64> = DType::kComplex64;
template <> inline constexpr DType kDTypeOf<Complex128> = DType::kComplex128;
template <> inline constexpr DType kDTypeOf<std::string_view> = DType::kString;
// clang-format on

template <class T>
inline constexpr bool kIsComplex = IsComplex(kDTypeOf<T>);
template <class T>
inline constexpr bool kIsHalf = IsHalf(kDTypeOf<T>);

}  // namespace tensorloom
