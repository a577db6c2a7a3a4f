#include "tensor/blocks.h"

#include <cstdint>
#include <cstdlib>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

namespace tensorloom {
namespace {

// A huge block may fit nowhere but in the gap that its like has left, and small allocations eat
// into that gap. So it takes a margin for them, if there is room.
void* Reserve(size_t size) {
  constexpr size_t kHuge = size_t{1} << 29;
  if (size >= kHuge) [[unlikely]] {
    const size_t with_margin = size + size / 128;
    if (void* start = with_margin > size ? std::malloc(with_margin) : nullptr) return start;
  }
  return std::malloc(size);
}

}  // namespace

// Aligns by hand, which is quicker than aligned_alloc. The byte before the block says how far it
// is from the start of the allocation.
std::byte* AllocateBlock(size_t size) {
  constexpr size_t kAlignment = 16;
  const size_t padded = (size / kAlignment + 2) * kAlignment;
  auto* start = padded > size ? static_cast<std::byte*>(Reserve(padded)) : nullptr;
  if (start == nullptr) return nullptr;
  const size_t gap = kAlignment - reinterpret_cast<uintptr_t>(start) % kAlignment;
  start[gap - 1] = static_cast<std::byte>(gap);
#if __has_feature(address_sanitizer)
  ASAN_POISON_MEMORY_REGION(start + gap + size, padded - gap - size);
#endif
  return start + gap;
}

void FreeBlock(std::byte* block) { std::free(block - static_cast<size_t>(block[-1])); }

}  // namespace tensorloom
