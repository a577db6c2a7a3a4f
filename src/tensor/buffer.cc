#include "tensor/buffer.h"

#include <cstdlib>
#include <forward_list>
#include <string>
#include <vector>

#include "base/checked_math.h"

namespace tensorloom {
namespace {

constexpr size_t kAlignment = 16;

MemoryUsage usage;

// Aligns by hand, which is several times quicker than aligned_alloc. The byte before the result
// says how far it is from the start of the block.
std::byte* AllocateAligned(size_t size) {
  const size_t padded = (size / kAlignment + 2) * kAlignment;
  auto* block = padded > size ? static_cast<std::byte*>(std::malloc(padded)) : nullptr;
  if (block == nullptr) return nullptr;
  const size_t gap = kAlignment - reinterpret_cast<uintptr_t>(block) % kAlignment;
  block[gap - 1] = static_cast<std::byte>(gap);
  return block + gap;
}

void FreeAligned(std::byte* data) { std::free(data - static_cast<size_t>(data[-1])); }

}  // namespace

struct Buffer::Referents {
  // A list, because views into a short string die when it moves.
  std::forward_list<std::string> texts;
  std::vector<Ref<Object>> objects;
};

const MemoryUsage& BufferMemoryUsage() { return usage; }

Buffer::Buffer(DType dtype, size_t size_in_bytes)
    : data_(AllocateAligned(size_in_bytes)), size_in_bytes_(size_in_bytes), dtype_(dtype) {
  if (data_ == nullptr) {
    Fail(Code::kResourceExhausted, "Out of memory: cannot allocate ", size_in_bytes,
         " bytes while tensors hold ", usage.bytes);
  }
  if (!IsFixedWidth(dtype)) std::memset(data_, 0, size_in_bytes);
  ++usage.buffers;
  usage.bytes += size_in_bytes;
  usage.peak_bytes = std::max(usage.peak_bytes, usage.bytes);
}

Buffer::~Buffer() {
  --usage.buffers;
  usage.bytes -= size_in_bytes_;
  FreeAligned(data_);
}

Buffer::Referents& Buffer::referents() {
  if (!referents_) referents_ = std::make_unique<Referents>();
  return *referents_;
}

std::string_view Buffer::Keep(std::string_view text) {
  return referents().texts.emplace_front(text);
}

void Buffer::Keep(Ref<Object> object) { referents().objects.push_back(std::move(object)); }

void Buffer::OwnReferents() {
  auto owned = std::make_unique<Referents>();
  const size_t count = size_in_bytes_ / SizeOf(dtype_);
  if (dtype_ == DType::kString) {
    const std::span views(reinterpret_cast<std::string_view*>(data_), count);
    uint64_t total = 0;
    for (const std::string_view view : views) total += view.size();
    std::string& text = owned->texts.emplace_front();
    if (total > text.max_size()) {
      Fail(Code::kResourceExhausted, "Out of memory: cannot hold ", total, " bytes of strings");
    }
    text.reserve(static_cast<size_t>(total));
    for (std::string_view& view : views) {
      const size_t start = text.size();
      text.append(view);
      view = std::string_view(text).substr(start);
    }
  } else {
    for (Object* object : std::span(reinterpret_cast<Object**>(data_), count)) {
      owned->objects.emplace_back(object);
    }
  }
  referents_ = std::move(owned);
  is_sealed_ = true;
}

}  // namespace tensorloom
