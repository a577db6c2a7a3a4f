// Adds up chosen rows of a float32 matrix: the loop behind segment sums and embedding bags.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tensorloom {

// Writes the sum of those `rows` of `matrix`, added in order, to `total`. Rows have `width` floats.
void SumRows(const float* matrix, size_t width, std::span<const uint32_t> rows, float* total);

}  // namespace tensorloom
