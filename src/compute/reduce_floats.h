// Vectorised float32 reductions. Sums are pairwise, so their error barely grows with their length.
#pragma once

#include "compute/reduction.h"

namespace tensorloom {

void ReduceFloats(Reduction reduction, const float* input, ReducedAxis axis, float* output);

// These pass over NaN, and give an infinity if there is nothing else.
float LargestNumber(const float* values, size_t size);
float SmallestNumber(const float* values, size_t size);

}  // namespace tensorloom
