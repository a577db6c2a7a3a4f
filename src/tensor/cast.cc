#include "tensor/cast.h"

#include <limits>

#include "base/half_arrays.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

// C++ leaves a float that does not fit undefined. This gives what TensorFlow gives on x86-64: the
// lowest integer of the conversion's width, which is then truncated.
template <class To, class From>
To FloatToInteger(From value) {
  using Wide = std::conditional_t<sizeof(To) < 4 || std::is_same_v<To, int32_t>, int32_t, int64_t>;
  constexpr Wide kLowest = std::numeric_limits<Wide>::min();
  constexpr From kLimit = -static_cast<From>(kLowest);
  if constexpr (std::is_same_v<To, uint64_t>) {
    if (value >= kLimit && value < 2 * kLimit) return static_cast<To>(value);
  }
  return static_cast<To>(value >= -kLimit && value < kLimit ? static_cast<Wide>(value) : kLowest);
}

template <class To, class From>
To Convert(From value) {
  if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return To(value);
  } else if constexpr (kIsComplex<From>) {
    return Convert<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (std::is_floating_point_v<From> && IsInteger(kDTypeOf<To>)) {
    return FloatToInteger<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class FromTypes, class ToTypes>
Tensor CastDirectly(FromTypes from_types, ToTypes to_types, const Tensor& tensor, DType dtype) {
  Tensor result(dtype, tensor.shape());
  Dispatch(from_types, tensor.dtype(), [&]<class From>() {
    Dispatch(to_types, dtype, [&]<class To>() {
      const From* __restrict from = tensor.data<From>();
      To* __restrict to = result.mutable_data<To>();
      if constexpr (kIsHalf<From> || kIsHalf<To>) {
        ConvertArray(from, tensor.size(), to);
      } else {
#pragma clang loop unroll(disable) interleave(disable)
        for (size_t i = 0, size = tensor.size(); i < size; ++i) to[i] = Convert<To>(from[i]);
      }
    });
  });
  return result;
}

}  // namespace

// Rare pairs go through a common type, which keeps the number of loops small.
Tensor Cast(const Tensor& tensor, DType dtype) {
  const DType from = tensor.dtype();
  if (from == dtype) return tensor;
  if (!IsFixedWidth(from) || !IsFixedWidth(dtype)) {
    Fail(Code::kUnimplemented, "Cast ", from, " to ", dtype, " is not supported");
  }
  constexpr Types<float> kFloat;
  constexpr Types<int32_t> kInt32;
  if (IsHalf(from)) return Cast(CastDirectly(kHalves, kFloat, tensor, DType::kFloat32), dtype);
  if (IsHalf(dtype)) return CastDirectly(kFloat, kHalves, Cast(tensor, DType::kFloat32), dtype);
  if (IsSmallInteger(from) || from == DType::kBool) {
    if (dtype == DType::kFloat32)
      return CastDirectly(kSmallIntegers + kBools, kFloat, tensor, dtype);
    return Cast(CastDirectly(kSmallIntegers + kBools, kInt32, tensor, DType::kInt32), dtype);
  }
  if (IsSmallInteger(dtype)) {
    return CastDirectly(kInt32, kSmallIntegers, Cast(tensor, DType::kInt32), dtype);
  }
  if (IsComplex(from) && IsComplex(dtype))
    return CastDirectly(kComplexes, kComplexes, tensor, dtype);
  if (IsComplex(from)) {
    return Cast(CastDirectly(kComplexes, Types<double>(), tensor, DType::kFloat64), dtype);
  }
  if (IsComplex(dtype)) {
    const DType part = dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
    return CastDirectly(kFloats, kComplexes, Cast(tensor, part), dtype);
  }
  return CastDirectly(kWideReals, kWideReals + kBools, tensor, dtype);
}

}  // namespace tensorloom
