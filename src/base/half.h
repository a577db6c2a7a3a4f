// The two 16-bit float types. They are storage only: kernels compute through float.
#pragma once

#include <bit>
#include <cstdint>

namespace tensorloom {

struct Half {
  uint16_t bits;

  Half() = default;
  // Rounds to nearest, ties to even.
  explicit Half(float value);
  explicit operator float() const;
};

struct BFloat16 {
  uint16_t bits;

  BFloat16() = default;
  // Rounds to nearest, ties to even.
  explicit BFloat16(float value);
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace tensorloom
