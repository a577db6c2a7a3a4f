#include "tensor/buffer.h"

#include <forward_list>
#include <string>
#include <utility>
#include <vector>

#include "base/checked_math.h"
#include "tensor/blocks.h"
#include "tensor/weight_store.h"

namespace tensorloom {
namespace {

MemoryUsage usage;
bool (*room_maker)() = nullptr;

}  // namespace

struct Buffer::Referents {
  ~Referents() { usage.text_bytes -= sealed_text.size(); }

  std::string_view sealed_text;
  // A list, because views into a short string die when it moves.
  std::forward_list<std::string> texts;
  std::vector<Ref<Object>> objects;
};

const MemoryUsage& BufferMemoryUsage() { return usage; }

bool MakeRoom() { return PreparedWeight::GiveWay() || (room_maker != nullptr && room_maker()); }

void SetRoomMaker(bool (*make_room)()) { room_maker = make_room; }

Buffer::Buffer(DType dtype, size_t size_in_bytes) : size_in_bytes_(size_in_bytes), dtype_(dtype) {
  AddHostCopy();
  if (!IsFixedWidth(dtype)) std::memset(data_, 0, size_in_bytes);
}

Buffer::Buffer(DType dtype, size_t size_in_bytes, const std::byte* contents)
    : size_in_bytes_(size_in_bytes), dtype_(dtype), is_on_device_(true) {
  TL_REQUIRE(IsFixedWidth(dtype), "A ", dtype, " tensor cannot be put on the GPU");
  device_memory_ = Device::installed->Allocate(size_in_bytes, contents);
  ++Device::installed->num_residents;
}

Buffer::~Buffer() {
  if (first_use_ != nullptr) PreparedWeight::ForgetAllOf(*this);
  FreeOnHost();
  FreeOnDevice();
}

std::byte* Buffer::AddHostCopy() const {
  if (data_ != nullptr) return data_;
  do {
    data_ = AllocateBlock(size_in_bytes_);
  } while (data_ == nullptr && MakeRoom());
  if (data_ == nullptr) {
    Fail(Code::kResourceExhausted, "Out of memory: cannot allocate ", size_in_bytes_,
         " bytes while tensors hold ", usage.bytes);
  }
  ++usage.buffers;
  usage.bytes += size_in_bytes_;
  usage.peak_bytes = std::max(usage.peak_bytes, usage.bytes);
  return data_;
}

DeviceMemory Buffer::device_memory() const {
  Device& device = *Device::installed;
  if (device_memory_ != 0 && (data_ == nullptr || device_generation_ == device.generation)) {
    return device_memory_;
  }
  const DeviceMemory stale = std::exchange(device_memory_, device.Allocate(size_in_bytes_, data_));
  if (stale != 0) device.Release(stale);
  device_generation_ = device.generation;
  return device_memory_;
}

DeviceMemory Buffer::mutable_device_memory() {
  device_memory();
  derived_.reset();
  PreparedWeight::ForgetAllOf(*this);
  FreeOnHost();
  if (!std::exchange(is_on_device_, true)) ++Device::installed->num_residents;
  return device_memory_;
}

void Buffer::DropFirstUpload() const {
  if (is_on_device_ || device_memory_ == 0 || std::exchange(has_dropped_upload_, true)) return;
  Device::installed->Release(std::exchange(device_memory_, 0));
}

void Buffer::FailOnDevice() {
  Fail(Code::kFailedPrecondition,
       "The elements of a tensor on the GPU are needed on the CPU. Bring it there with "
       "`await tensor.toCpu()`, or read it with `await tensor.read()`");
}

void Buffer::DropCopies() {
  if (data_ == nullptr) FailOnDevice();
  derived_.reset();
  PreparedWeight::ForgetAllOf(*this);
  FreeOnDevice();
}

void Buffer::FreeOnHost() {
  if (data_ == nullptr) return;
  --usage.buffers;
  usage.bytes -= size_in_bytes_;
  FreeBlock(std::exchange(data_, nullptr));
}

void Buffer::FreeOnDevice() {
  if (device_memory_ == 0) return;
  Device::installed->Release(std::exchange(device_memory_, 0));
  if (std::exchange(is_on_device_, false)) --Device::installed->num_residents;
}

Buffer::Referents& Buffer::referents() {
  if (!referents_) referents_ = std::make_unique<Referents>();
  return *referents_;
}

std::string_view Buffer::sealed_text() const {
  return referents_ ? referents_->sealed_text : std::string_view();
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
    owned->sealed_text = text;
    usage.text_bytes += text.size();
  } else {
    for (Object* object : std::span(reinterpret_cast<Object**>(data_), count)) {
      owned->objects.emplace_back(object);
    }
  }
  referents_ = std::move(owned);
  is_sealed_ = true;
}

}  // namespace tensorloom
