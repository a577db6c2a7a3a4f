// The reference-counted memory behind tensors.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/dtype.h"
#include "base/ref_counted.h"
#include "tensor/device.h"

namespace tensorloom {

// What an element of a resource or variant tensor points to: a variable, a table, a list.
class Object : public RefCounted {};

// A mark that a kernel leaves on a buffer for a later one.
class DerivedData {
 public:
  virtual ~DerivedData() = default;
};

struct PreparedUse;

struct MemoryUsage {
  size_t buffers = 0;
  size_t bytes = 0;
  size_t peak_bytes = 0;
  // Of the strings that they own, which `bytes` leaves out.
  size_t text_bytes = 0;
};

// What all live buffers hold on the host.
const MemoryUsage& BufferMemoryUsage();

// For an allocation that has failed: frees a prepared weight, or else has the embedder free
// something, and returns whether it is worth trying again.
bool MakeRoom();
// The embedder's part of `MakeRoom`. It must not allocate.
void SetRoomMaker(bool (*make_room)());

// Every dtype's elements are trivially copyable, so kernels that move data never look at the type:
// a string is a std::string_view and a handle is an Object*, and all-zero bytes are a valid value.
// While a kernel runs, they may point into its inputs; `Seal` then takes ownership.
//
// A buffer's home is the host or the device: wherever it was last written. The other side may have
// a copy, which the next write drops.
class Buffer : public RefCounted {
 public:
  // Aligned to 16 bytes. Uninitialised for fixed-width types, zeroed for the others.
  Buffer(DType dtype, size_t size_in_bytes);
  // On the device, for a fixed-width type. Uninitialised if `contents` is null.
  Buffer(DType dtype, size_t size_in_bytes, const std::byte* contents);
  ~Buffer() override;

  size_t size_in_bytes() const { return size_in_bytes_; }
  // These throw if the host has no copy.
  const std::byte* data() const {
    if (data_ == nullptr) [[unlikely]]
      FailOnDevice();
    return data_;
  }
  // Drops all that was computed from the contents.
  std::byte* mutable_data() {
    if (derived_ || first_use_ != nullptr || device_memory_ != 0) [[unlikely]]
      DropCopies();
    is_sealed_ = IsFixedWidth(dtype_);
    return data_;
  }

  bool is_on_device() const { return is_on_device_; }
  bool has_host_copy() const { return data_ != nullptr; }
  // Uploads the contents if the device has no copy.
  DeviceMemory device_memory() const;
  DeviceMemory mutable_device_memory();
  // Frees the device's copy of a host buffer, but only the first time: one that is uploaded again
  // will probably be needed after that too.
  void DropFirstUpload() const;
  // Where the embedder must, at once, write what it has read back from the device.
  std::byte* AddHostCopy() const;

  // Makes the buffer own the strings or objects that its elements point to, and nothing else.
  void Seal() {
    if (!is_sealed_) [[unlikely]]
      OwnReferents();
  }
  // The one run of text that the elements of a sealed string buffer point into.
  std::string_view sealed_text() const;
  // These keep something alive until the next `Seal`.
  std::string_view Keep(std::string_view text);
  void Keep(Ref<Object> object);

  // Valid until the buffer is next written.
  DerivedData* derived() const { return derived_.get(); }
  void set_derived(std::unique_ptr<DerivedData> data) const { derived_ = std::move(data); }

 private:
  friend class PreparedWeight;
  struct Referents;

  Referents& referents();
  void OwnReferents();
  [[noreturn]] static void FailOnDevice();
  void DropCopies();
  void FreeOnHost();
  void FreeOnDevice();

  mutable std::byte* data_ = nullptr;
  size_t size_in_bytes_;
  mutable DeviceMemory device_memory_ = 0;
  mutable uint32_t device_generation_ = 0;
  DType dtype_;
  bool is_on_device_ = false;
  bool is_sealed_ = true;
  mutable bool has_dropped_upload_ = false;
  std::unique_ptr<Referents> referents_;
  mutable std::unique_ptr<DerivedData> derived_;
  // The entries of the weight store that it is an input of.
  mutable PreparedUse* first_use_ = nullptr;
};

}  // namespace tensorloom
