// The memory behind buffers.
#pragma once

#include <cstddef>

namespace tensorloom {

// Aligned to 16 bytes, and padded to a multiple of them. Null if there is no room.
std::byte* AllocateBlock(size_t size);
void FreeBlock(std::byte* block);

}  // namespace tensorloom
