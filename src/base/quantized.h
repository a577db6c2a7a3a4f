// The two quantised types that have tensors. Those can be constants, be moved and be dequantised.
#pragma once

#include "base/dtype.h"

namespace tensorloom {

inline constexpr auto kQuantizedInt8 = static_cast<DType>(11);
inline constexpr auto kQuantizedUInt8 = static_cast<DType>(12);

constexpr bool IsQuantizedByte(DType t) { return t == kQuantizedInt8 || t == kQuantizedUInt8; }

// The plain type with the same bits.
constexpr DType BytesOfQuantized(DType t) {
  return t == kQuantizedInt8 ? DType::kInt8 : DType::kUInt8;
}

}  // namespace tensorloom
