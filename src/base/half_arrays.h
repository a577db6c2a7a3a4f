// Conversions of many 16-bit floats, with SIMD. They give the same bits as those of base/half.h.
#pragma once

#include <cstddef>

#include "base/half.h"

namespace tensorloom {

void ConvertArray(const Half* from, size_t size, float* to);
void ConvertArray(const BFloat16* from, size_t size, float* to);
void ConvertArray(const float* from, size_t size, Half* to);
void ConvertArray(const float* from, size_t size, BFloat16* to);

// To the nearest number of that type, and back. `to` may be `from`.
void RoundToHalf(const float* from, size_t size, float* to);
void RoundToBFloat16(const float* from, size_t size, float* to);

}  // namespace tensorloom
