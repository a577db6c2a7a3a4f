// Runs a generic lambda with the C++ type of a dtype:
//   Dispatch(kFloats + kIndices, x.dtype(), [&]<class T>() { ... x.data<T>() ... });
// Each type listed costs code, so most ops widen half types and small integers (see OpEntry).
#pragma once

#include <type_traits>

#include "base/edition.h"
#include "base/error.h"
#include "tensor/element_types.h"

namespace tensorloom {

template <class... Ts>
struct Types {};

template <class... As, class... Bs>
constexpr Types<As..., Bs...> operator+(Types<As...> /*a*/, Types<Bs...> /*b*/) {
  return {};
}

inline constexpr Types<float, double> kFloats;
inline constexpr Types<Half, BFloat16> kHalves;
inline constexpr Types<Complex64, Complex128> kComplexes;
inline constexpr Types<int32_t, int64_t> kIndices;
inline constexpr Types<uint32_t, uint64_t> kWideUnsigned;
inline constexpr Types<int8_t, int16_t, uint8_t, uint16_t> kSmallIntegers;
inline constexpr Types<bool> kBools;
inline constexpr Types<std::string_view> kStrings;
inline constexpr auto kIntegers = kIndices + kWideUnsigned + kSmallIntegers;
// What is left of the real, or of all, number types after `Widen::kAll`.
inline constexpr auto kWideReals = kFloats + kIndices + kWideUnsigned;
inline constexpr auto kWideNumbers = kWideReals + kComplexes;

// The dtype of an entry in a list of types.
template <class T>
inline constexpr DType kListedDType = kDTypeOf<T>;

// Those of the types that this edition has kernels for.
template <class... Ts>
constexpr auto InEdition(Types<Ts...> /*types*/) {
  return (Types<>() + ... +
          std::conditional_t<kLite && IsRare(kListedDType<Ts>), Types<>, Types<Ts>>());
}

template <class... Ts, class Function>
void Dispatch(Types<Ts...> types, DType dtype, Function&& function) {
  if constexpr (!std::is_same_v<decltype(InEdition(types)), Types<Ts...>>) {
    Dispatch(InEdition(types), dtype, function);
  } else if (!((dtype == kDTypeOf<Ts> && (function.template operator()<Ts>(), true)) || ...)) {
    FailWithoutKernel(dtype);
  }
}

struct Bytes16 {
  uint64_t low, high;
};

// For code that only moves elements: T is some trivially copyable type of `width` bytes.
template <class Function>
void DispatchWidth(size_t width, Function&& function) {
  switch (width) {
    case 1:
      return function.template operator()<uint8_t>();
    case 2:
      return function.template operator()<uint16_t>();
    case 4:
      return function.template operator()<uint32_t>();
    case 8:
      return function.template operator()<uint64_t>();
    case 16:
      return function.template operator()<Bytes16>();
    default:
      Fail(Code::kInternal, "No element is ", width, " bytes wide");
  }
}

}  // namespace tensorloom
