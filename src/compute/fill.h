// Repeats one element through memory.
#pragma once

#include <cstddef>

namespace tensorloom {

// Writes `count` copies of the element at `value`, which is 1, 2, 4, 8 or 16 bytes wide.
void FillElements(std::byte* to, size_t count, const std::byte* value, size_t width);

}  // namespace tensorloom
