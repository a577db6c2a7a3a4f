#include "tensor/blocks.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

namespace tensorloom {
namespace {

constexpr size_t kAlignment = 16;
// A smaller tensor is copied in no time, and a larger block is too much to hold back.
constexpr size_t kMinTwinBytes = size_t{64} << 10;
constexpr size_t kMaxTwinBytes = size_t{64} << 20;

// Aligns by hand, which is quicker than aligned_alloc. The byte before the block says how far it
// is from the start of the allocation.
std::byte* AllocateAligned(size_t size) {
  const size_t padded = (size / kAlignment + 2) * kAlignment;
  auto* start = padded > size ? static_cast<std::byte*>(std::malloc(padded)) : nullptr;
  if (start == nullptr) return nullptr;
  const size_t gap = kAlignment - reinterpret_cast<uintptr_t>(start) % kAlignment;
  start[gap - 1] = static_cast<std::byte>(gap);
#if __has_feature(address_sanitizer)
  ASAN_POISON_MEMORY_REGION(start + gap + size, padded - gap - size);
#endif
  return start + gap;
}

void FreeAligned(std::byte* block) { std::free(block - static_cast<size_t>(block[-1])); }

struct Twins {
  bool HasLive(const std::byte* block) const {
    return (block == source || block == copy) && block != spare;
  }

  const std::byte* source = nullptr;
  const std::byte* copy = nullptr;
  // Whichever of the two has been freed, if either.
  std::byte* spare = nullptr;
  size_t size = 0;
  // The bytes in which they may differ.
  size_t patch_start = 0;
  size_t patch_size = 0;
};

Twins twins;

void ForgetTwins() {
  if (twins.spare != nullptr) FreeAligned(twins.spare);
  twins = {};
}

// A buffer drops its derived data when it is written, which is how the twins hear of it.
class WriteWatch final : public DerivedData {
 public:
  explicit WriteWatch(const std::byte* block) : block_(block) {}
  ~WriteWatch() override {
    if (twins.HasLive(block_)) ForgetTwins();
  }

 private:
  const std::byte* block_;
};

bool CanBeTwin(const Tensor& tensor) {
  const Buffer& buffer = tensor.buffer();
  const size_t size = tensor.size_in_bytes();
  return size >= kMinTwinBytes && size <= kMaxTwinBytes && size == buffer.size_in_bytes() &&
         IsFixedWidth(tensor.dtype()) &&
         (buffer.derived() == nullptr || dynamic_cast<WriteWatch*>(buffer.derived()) != nullptr);
}

}  // namespace

std::byte* AllocateBlock(size_t size) {
  if (twins.spare != nullptr && size == twins.size) return std::exchange(twins, {}).spare;
  if (std::byte* block = AllocateAligned(size)) return block;
  ForgetTwins();
  return AllocateAligned(size);
}

void FreeBlock(std::byte* block) {
  if (twins.HasLive(block)) {
    if (twins.spare == nullptr) {
      twins.spare = block;
      return;
    }
    ForgetTwins();
  }
  FreeAligned(block);
}

Tensor CopyForPatching(const Tensor& source) {
  const Twins known = twins;
  if (known.spare == nullptr || !known.HasLive(source.data()) ||
      source.size_in_bytes() != known.size) {
    return source.Clone();
  }
  // Being of that size, it gets the spare block.
  Tensor copy(source.dtype(), source.shape());
  std::memcpy(copy.mutable_data() + known.patch_start, source.data() + known.patch_start,
              known.patch_size);
  return copy;
}

void RecordPatch(const Tensor& source, const Tensor& copy, size_t first, size_t last) {
  if (!CanBeTwin(source) || last - first >= source.size() / 2) return;
  ForgetTwins();
  for (const Tensor* twin : {&source, &copy}) {
    twin->buffer().set_derived(std::make_unique<WriteWatch>(twin->data()));
  }
  const size_t width = source.element_size();
  twins = {.source = source.data(),
           .copy = copy.data(),
           .size = source.size_in_bytes(),
           .patch_start = first * width,
           .patch_size = (last - first + 1) * width};
}

}  // namespace tensorloom
