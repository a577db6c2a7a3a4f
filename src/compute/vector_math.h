// Exponentials, logarithms and error functions of four floats at once, each within a few units in
// the last place. NaN gives NaN. The polynomials are minimax fits, lowest power first.
#pragma once

#include "compute/codegen.h"
#include "compute/simd.h"

namespace tensorloom::simd {
inline namespace vector_math {

// Constants are read from memory, which costs less than building them (see SplatOnce).
template <size_t kSize>
TENSORLOOM_INLINE const float* Table(const float (&table)[kSize]) {
  const float* first = table;
  KeepOpaque(first);
  return first;
}

template <size_t kSize>
TENSORLOOM_INLINE F32x4 Polynomial(F32x4 x, const float (&coefficients)[kSize]) {
  const float* table = Table(coefficients);
  F32x4 sum = Splat(table[kSize - 1]);
  TENSORLOOM_UNROLL
  for (size_t i = kSize - 1; i > 0; --i) sum = MulAdd(sum, x, Splat(table[i - 1]));
  return sum;
}

inline constexpr float kOne = 1;
inline constexpr float kSignBit = -0.0F;
// ln 2 in two parts, the first so short that its product with an exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;
// The logarithm of the smallest normal float, rounded up.
inline constexpr float kLowestNormalLog = -87.3365F;

TENSORLOOM_INLINE I32x4 SignOf(F32x4 x) { return AsInt(x) & AsInt(SplatOnce(&kSignBit)); }
TENSORLOOM_INLINE F32x4 FlipSign(F32x4 x, I32x4 sign) { return AsFloat(AsInt(x) ^ sign); }
TENSORLOOM_INLINE F32x4 ZeroWhere(I32x4 mask, F32x4 x) { return AsFloat(AsInt(x) & ~mask); }

// 2 to the power of (low nine bits - 127).
TENSORLOOM_INLINE F32x4 FromExponent(U32x4 biased) { return reinterpret_cast<F32x4>(biased << 23); }

// exp(x) = (1 + excess) * 2^n.
struct SplitExp {
  F32x4 excess;
  // Its low bits hold n + 127.
  U32x4 exponent;
};

TENSORLOOM_INLINE SplitExp Split(F32x4 x) {
  // Adding the second leaves a rounded whole number, already biased, in the low bits.
  static constexpr float kConstants[] = {1.44269504F, 0x1.8p23F + 127, -kLn2High, -kLn2Low};
  static constexpr float kSeries[] = {0.49999997F, 0.166665435F, 0.0416672006F, 0.00836653821F,
                                      0.00138825178F};
  const float* constants = Table(kConstants);
  const F32x4 shifted = MulAdd(x, Splat(constants[0]), Splat(constants[1]));
  const F32x4 n = shifted - constants[1];
  const F32x4 r = MulAdd(n, Splat(constants[3]), MulAdd(n, Splat(constants[2]), x));
  return {MulAdd(r * r, Polynomial(r, kSeries), r), reinterpret_cast<U32x4>(shifted)};
}

}  // namespace vector_math

// For x <= 0. Results too small to be normal are 0, as they are in TensorFlow: processors take a
// hundred times longer over denormal numbers, and masked logits would all give them.
TENSORLOOM_INLINE F32x4 ExpOfNonPositive(F32x4 x) {
  const I32x4 underflows = x < SplatOnce(&kLowestNormalLog);
  const auto [excess, exponent] = Split(ZeroWhere(underflows, x));
  return (excess + SplatOnce(&kOne)) * ZeroWhere(underflows, FromExponent(exponent));
}

TENSORLOOM_INLINE F32x4 Exp(F32x4 x) {
  static constexpr float kRange[] = {-104, 89};
  const float* range = Table(kRange);
  const I32x4 underflows = x < range[0];
  const auto [excess, exponent] = Split(FastMin(ZeroWhere(underflows, x), Splat(range[1])));
  // At the ends of the range 2^n is no float, so it is applied in two halves.
  const U32x4 doubly_biased = exponent + 127;
  const U32x4 half = doubly_biased >> 1;
  return (excess + SplatOnce(&kOne)) * FromExponent(half) *
         ZeroWhere(underflows, FromExponent(doubly_biased - half));
}

TENSORLOOM_INLINE F32x4 Expm1(F32x4 x) {
  static constexpr float kConstants[] = {-20, 89, 0.5F, 0x1p-30F};
  const float* constants = Table(kConstants);
  const auto [excess, exponent] =
      Split(FastMin(FastMax(x, Splat(constants[0])), Splat(constants[1])));
  // Half the result comes first, since 2^128 is no float.
  const F32x4 scale = FromExponent(exponent - 1);
  const F32x4 half = MulAdd(scale, excess, scale - constants[2]);
  return Select(Abs(x) < constants[3], x, half + half);
}

TENSORLOOM_INLINE F32x4 Log(F32x4 x) {
  static constexpr float kConstants[] = {0x1p-126F, 0x1p23F, 0.707106781F, kLn2High, kLn2Low};
  // log((1 + s) / (1 - s)) = 2 s + s^3 (2/3 + 2/5 s^2 + ...)
  static constexpr float kSeries[] = {2 / 3.0F, 2 / 5.0F, 2 / 7.0F, 2 / 9.0F};
  const float* constants = Table(kConstants);
  const F32x4 one = SplatOnce(&kOne);
  const I32x4 is_denormal = x < constants[0];
  const auto bits = reinterpret_cast<U32x4>(x * Select(is_denormal, Splat(constants[1]), one));
  // x = (1 + f) * 2^n, where 1 + f is between the roots of 1/2 and 2.
  const I32x4 exponent =
      reinterpret_cast<I32x4>(bits - reinterpret_cast<U32x4>(Splat(constants[2]))) >> 23;
  const F32x4 f = reinterpret_cast<F32x4>(bits - (reinterpret_cast<U32x4>(exponent) << 23)) - one;
  const F32x4 n = ToFloat(exponent - (is_denormal & 23));
  const F32x4 s = f / (f + one + one);
  const F32x4 correction = s * (f - s * s * Polynomial(s * s, kSeries));
  const F32x4 result = MulAdd(n, Splat(constants[3]), f - (correction - n * constants[4]));
  const I32x4 is_special = ~(x > 0 && x < INFINITY);
  if (!Any(is_special)) [[likely]]
    return result;
  // The root of infinity is infinity, and that of a negative number is NaN.
  return Select(is_special, Select(x == 0, Splat(-INFINITY), Sqrt(x)), result);
}

TENSORLOOM_INLINE F32x4 Log1p(F32x4 x) {
  const F32x4 one = SplatOnce(&kOne);
  const F32x4 sum = one + x;
  // The quotient makes up for the rounding of the sum.
  return Select(sum == one || sum == INFINITY, x, Log(sum) * (x / (sum - one)));
}

// (exp(2x) - 1) / (exp(2x) + 1).
TENSORLOOM_INLINE F32x4 Tanh(F32x4 x) {
  static constexpr float kConstants[] = {10, 1, 2};
  const float* constants = Table(kConstants);
  const I32x4 sign = SignOf(x);
  const F32x4 magnitude = FastMin(FlipSign(x, sign), Splat(constants[0]));
  const auto [excess, exponent] = Split(magnitude + magnitude);
  const F32x4 scale = FromExponent(exponent);
  const F32x4 grown = MulAdd(scale, excess, scale - constants[1]);
  return FlipSign(grown / (grown + constants[2]), sign);
}

TENSORLOOM_INLINE F32x4 Sigmoid(F32x4 x) {
  const F32x4 one = SplatOnce(&kOne);
  const F32x4 decay = ExpOfNonPositive(AsFloat(AsInt(x) | AsInt(SplatOnce(&kSignBit))));
  return Select(x < 0, decay, one) / (one + decay);
}

TENSORLOOM_INLINE F32x4 Erf(F32x4 x) {
  // From here on the result rounds to 1.
  static constexpr float kSaturation = 3.92F;
  static constexpr float kNumerator[] = {1.12837911F,    0.190406442F,   0.0527487248F,
                                         0.00376561726F, 0.00028488299F, 2.05009087e-06F};
  static constexpr float kDenominator[] = {1.0F,          0.50207603F,    0.114109106F,
                                           0.0149692176F, 0.00116253609F, 3.80917663e-05F};
  const F32x4 one = SplatOnce(&kOne);
  const I32x4 sign = SignOf(x);
  const F32x4 magnitude = FlipSign(x, sign);
  const F32x4 square = x * x;
  const F32x4 ratio = magnitude * Polynomial(square, kNumerator) / Polynomial(square, kDenominator);
  return FlipSign(Select(magnitude > SplatOnce(&kSaturation), one, FastMin(ratio, one)), sign);
}

// For a >= 0, erfc(a) = exp(-a^2) t P(t), where t = 2 / (2 + a).
TENSORLOOM_INLINE F32x4 Erfc(F32x4 x) {
  static constexpr float kConstants[] = {10.1F, 2};
  static constexpr float kSeries[] = {0.282086223F,  0.282378763F,   0.243078813F,
                                      0.202785179F,  -0.0268571433F, 0.27840206F,
                                      -0.487491727F, 0.284715533F,   -0.0590976961F};
  const float* constants = Table(kConstants);
  const F32x4 two = Splat(constants[1]);
  const F32x4 a = FastMin(Abs(x), Splat(constants[0]));
  const F32x4 t = two / (two + a);
  // The exponential would magnify the rounding error of a^2, so that is found and taken out.
  const F32x4 square = a * a;
  const F32x4 high = AsFloat(AsInt(a) >> 12 << 12);
  const F32x4 error = (high * high - square) + (a - high) * (a + high);
  const F32x4 factor = t * Polynomial(t, kSeries);
  const F32x4 tail = ExpOfNonPositive(-square) * (factor - factor * error);
  return Select(x < 0, two - tail, tail);
}

}  // namespace tensorloom::simd
