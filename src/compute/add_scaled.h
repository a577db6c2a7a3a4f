// Adds a multiple of one row to another.
#pragma once

#include <cstddef>

namespace tensorloom {

// The rows must not overlap, which lets the compiler use vectors.
template <class T>
void AddScaled(const T* __restrict from, T scale, T* __restrict to, size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] += from[i] * scale;
}

}  // namespace tensorloom
