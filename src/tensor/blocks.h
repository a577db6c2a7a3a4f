// The memory behind buffers, and a shortcut for tensors that are copied only to be patched.
//
// A tensor and its patched copy are twins: equal outside the patch. When one is freed, its block is
// set aside, and the next copy of the other starts from that block and mends only the patch. So a
// loop of small updates to a large tensor does not copy it every time. Only the latest pair is
// remembered, so at most one block is ever set aside.
#pragma once

#include <cstddef>

#include "tensor/tensor.h"

namespace tensorloom {

// Aligned to 16 bytes, and padded to a multiple of them. Null if there is no room.
std::byte* AllocateBlock(size_t size);
void FreeBlock(std::byte* block);

// Like `source.Clone()`, but quicker if `source` has a twin that was freed.
Tensor CopyForPatching(const Tensor& source);

// Makes twins, until either is written. `copy` is from `CopyForPatching(source)`, and since then
// only its elements from `first` to `last` have changed.
void RecordPatch(const Tensor& source, const Tensor& copy, size_t first, size_t last);

}  // namespace tensorloom
