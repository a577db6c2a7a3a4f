// Integer arithmetic on sizes and offsets that came from a user.
#pragma once

#include <cstdint>

#include "base/error.h"

namespace tensorloom {

inline int64_t CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  TL_REQUIRE(!__builtin_add_overflow(a, b, &sum), "Size overflows: ", a, " + ", b);
  return sum;
}

inline int64_t CheckedMul(int64_t a, int64_t b) {
  // WebAssembly has no wide multiply, so the general check is a library call.
  if ((static_cast<uint64_t>(a) | static_cast<uint64_t>(b)) >> 31 == 0) return a * b;
  int64_t product = 0;
  TL_REQUIRE(!__builtin_mul_overflow(a, b, &product), "Size overflows: ", a, " * ", b);
  return product;
}

// For a >= 0 and b > 0.
template <class T>
constexpr T CeilDiv(T a, T b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

// Whether 0 <= index < limit, in one comparison.
inline bool InRange(int64_t index, int64_t limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

}  // namespace tensorloom
