// Copies between two strided views: the loop behind slices, transposes, tiles, pads and broadcasts.
#pragma once

#include <cstddef>

#include "base/shape.h"

namespace tensorloom {

// For every index within `dims`, of any rank: to[index · to_strides] = from[index · from_strides].
// Elements are `width` bytes. Strides count elements; they may be negative, and `from`'s may be 0.
// The pointers address index zero. Nothing is checked, and the views must not overlap.
void StridedCopy(size_t width, const Dims& dims, const std::byte* from, const Dims& from_strides,
                 std::byte* to, const Dims& to_strides);

// The strides with which a dense array of shape `from` reads as if broadcast to `rank` axes.
Dims BroadcastStrides(const Shape& from, int rank);

}  // namespace tensorloom
