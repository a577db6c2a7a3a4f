// Sines, cosines and tangents of four floats at once, each within a few units in the last place.
#pragma once

#include "compute/vector_math.h"

namespace tensorloom::simd {
inline namespace vector_math {

// An angle as whole quarter turns, and the sine and cosine of the rest.
struct SplitAngle {
  U32x4 quarters;
  F32x4 sine;
  F32x4 cosine;
};

// Beyond this a float is too coarse to count quarter turns.
inline constexpr float kLargestAngle = 0x1p17F;

TENSORLOOM_INLINE SplitAngle SplitTurns(F32x4 magnitude) {
  using F64x4 = double __attribute__((vector_size(32)));
  // Adding the second leaves a rounded whole number in the low bits.
  static constexpr float kConstants[] = {0.636619772F, 0x1.8p23F};
  static constexpr float kSine[] = {-1 / 6.0F, 1 / 120.0F, -1 / 5040.0F, 1 / 362880.0F};
  static constexpr float kCosine[] = {1,           -0.5F,        1 / 24.0F,
                                      -1 / 720.0F, 1 / 40320.0F, -1 / 3628800.0F};
  const float* constants = Table(kConstants);
  const F32x4 shifted = MulAdd(magnitude, Splat(constants[0]), Splat(constants[1]));
  const F64x4 turns = __builtin_convertvector(shifted - constants[1], F64x4);
  // Half of pi in two parts, the first so short that its product is exact.
  const F64x4 rest = __builtin_convertvector(magnitude, F64x4) - turns * 0x1.921fb544p0 -
                     turns * 6.077100506506192e-11;
  const F32x4 r = __builtin_convertvector(rest, F32x4);
  const F32x4 square = r * r;
  return {reinterpret_cast<U32x4>(shifted), MulAdd(r * square, Polynomial(square, kSine), r),
          Polynomial(square, kCosine)};
}

TENSORLOOM_INLINE I32x4 IsOdd(U32x4 n) { return reinterpret_cast<I32x4>(n << 31) >> 31; }

TENSORLOOM_INLINE F32x4 SineOf(const SplitAngle& angle) {
  return FlipSign(Select(IsOdd(angle.quarters), angle.cosine, angle.sine),
                  reinterpret_cast<I32x4>(angle.quarters >> 1 << 31));
}

[[gnu::noinline]] inline F32x4 LaneByLane(F32x4 x, double (*function)(double)) {
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = static_cast<float>(function(x[lane]));
  return x;
}

}  // namespace vector_math

TENSORLOOM_INLINE F32x4 Sin(F32x4 x) {
  if (Any(Abs(x) > kLargestAngle)) [[unlikely]]
    return LaneByLane(x, std::sin);
  return FlipSign(SineOf(SplitTurns(Abs(x))), SignOf(x));
}

TENSORLOOM_INLINE F32x4 Cos(F32x4 x) {
  if (Any(Abs(x) > kLargestAngle)) [[unlikely]]
    return LaneByLane(x, std::cos);
  SplitAngle angle = SplitTurns(Abs(x));
  angle.quarters += 1;
  return SineOf(angle);
}

TENSORLOOM_INLINE F32x4 Tan(F32x4 x) {
  if (Any(Abs(x) > kLargestAngle)) [[unlikely]]
    return LaneByLane(x, std::tan);
  const auto [quarters, sine, cosine] = SplitTurns(Abs(x));
  const I32x4 is_odd = IsOdd(quarters);
  return FlipSign(Select(is_odd, -cosine, sine) / Select(is_odd, sine, cosine), SignOf(x));
}

}  // namespace tensorloom::simd
