// What every reduction loop is told: how to combine elements, and where they lie.
#pragma once

#include <cstddef>

namespace tensorloom {

// Integers wrap. The extremes of floats are NaN if any element is; those of bools are Any and All.
enum class Reduction { kSum, kProduct, kMax, kMin };

// An array seen as [outer, size, inner], of which the middle axis is reduced. None of them is 0.
struct ReducedAxis {
  size_t outer;
  size_t size;
  size_t inner;
};

}  // namespace tensorloom
