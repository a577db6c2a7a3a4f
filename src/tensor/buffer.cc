#include "tensor/buffer.h"

#include <forward_list>
#include <string>
#include <vector>

#include "base/checked_math.h"
#include "tensor/blocks.h"

namespace tensorloom {
namespace {

MemoryUsage usage;

}  // namespace

struct Buffer::Referents {
  // A list, because views into a short string die when it moves.
  std::forward_list<std::string> texts;
  std::vector<Ref<Object>> objects;
};

const MemoryUsage& BufferMemoryUsage() { return usage; }

Buffer::Buffer(DType dtype, size_t size_in_bytes)
    : data_(AllocateBlock(size_in_bytes)), size_in_bytes_(size_in_bytes), dtype_(dtype) {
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
  FreeBlock(data_);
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
