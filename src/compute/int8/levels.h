// The levels of quantized tensors, and rounding to them.
//
// Kernels compute on int8. The byte of a uint8 level q, with its top bit flipped, is the int8 level
// q - 128, so one kernel serves both.
#pragma once

#include "compute/int8/bytes.h"

namespace tensorloom {

// How bytes stand for multiples of a scale. The numbers are int8 levels, also for uint8.
struct Levels {
  bool is_unsigned = false;
  int zero_point = 0;
  int min = INT8_MIN;
  int max = INT8_MAX;

  // What to XOR a stored byte with to get its level, or the reverse.
  uint8_t flip() const { return is_unsigned ? 0x80 : 0; }
  int LevelOf(uint8_t byte) const { return static_cast<int8_t>(byte ^ flip()); }
  uint8_t ZeroByte() const { return static_cast<uint8_t>(zero_point) ^ flip(); }
};

// Rounds multiples of the scale to bytes, halves to even. NaN gives the least level.
class LevelRounder {
 public:
  explicit LevelRounder(const Levels& levels)
      : least_(simd::Splat(static_cast<float>(levels.min - levels.zero_point))),
        shift_(simd::Splat(kShift)),
        unshift_(levels.zero_point - simd::AsInt(simd::Splat(kShift))),
        greatest_(simd::SplatByte(levels.max)),
        flip_(simd::SplatByte(levels.flip())) {}

  TENSORLOOM_INLINE simd::I8x16 Round(simd::F32x4 a, simd::F32x4 b, simd::F32x4 c,
                                      simd::F32x4 d) const {
    const simd::I16x8 low = simd::Narrow(ToInts(a), ToInts(b));
    const simd::I16x8 high = simd::Narrow(ToInts(c), ToInts(d));
    return simd::Min(simd::Narrow(low, high), greatest_) ^ flip_;
  }

  // Never with MulAdd, so that every build gives the same levels.
  TENSORLOOM_INLINE simd::I8x16 Requantize(const simd::I32x4 (&sums)[4],
                                           const simd::F32x4 (&scales)[4]) const {
    return Round(simd::ToFloat(sums[0]) * scales[0], simd::ToFloat(sums[1]) * scales[1],
                 simd::ToFloat(sums[2]) * scales[2], simd::ToFloat(sums[3]) * scales[3]);
  }

 private:
  // Floats near 1.5 * 2^23 are one apart, so adding it rounds, and leaves the integer in the bits.
  static constexpr float kShift = 12582912.0F;

  TENSORLOOM_INLINE simd::I32x4 ToInts(simd::F32x4 v) const {
    return simd::AsInt(simd::FastMax(least_, v) + shift_) + unshift_;
  }

  simd::F32x4 least_;
  simd::F32x4 shift_;
  simd::I32x4 unshift_;
  simd::I8x16 greatest_;
  simd::I8x16 flip_;
};

// From a product's sums to its result: round((sum + bias) * scale), with one of each for a column.
struct Requantization {
  const int32_t* bias;
  const float* scales;
  Levels levels;
};

}  // namespace tensorloom
