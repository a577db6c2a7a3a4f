// The Gaussian error linear unit of four floats at once.
#pragma once

#include "compute/vector_math.h"

namespace tensorloom::simd {

// x (1 + erf(x / sqrt(2))) / 2. Its error is small beside x, though not beside a result far into
// the negative tail.
TENSORLOOM_INLINE F32x4 Gelu(F32x4 x) {
  static constexpr float kConstants[] = {0.5F, 0.707106781F};
  const float* constants = Table(kConstants);
  const F32x4 half = x * constants[0];
  return MulAdd(half, Erf(x * constants[1]), half);
}

}  // namespace tensorloom::simd
