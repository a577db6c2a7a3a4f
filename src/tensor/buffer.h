// The reference-counted memory behind tensors.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/dtype.h"
#include "base/ref_counted.h"

namespace tensorloom {

// What an element of a resource or variant tensor points to: a variable, a table, a list.
class Object : public RefCounted {};

// Something costly computed from a buffer's contents, such as packed weights.
class DerivedData {
 public:
  virtual ~DerivedData() = default;
};

struct MemoryUsage {
  size_t buffers = 0;
  size_t bytes = 0;
  size_t peak_bytes = 0;
};

// What all live buffers hold.
const MemoryUsage& BufferMemoryUsage();

// Every dtype's elements are trivially copyable, so kernels that move data never look at the type:
// a string is a std::string_view and a handle is an Object*, and all-zero bytes are a valid value.
// While a kernel runs, they may point into its inputs; `Seal` then takes ownership.
class Buffer : public RefCounted {
 public:
  // Aligned to 16 bytes. Uninitialised for fixed-width types, zeroed for the others.
  Buffer(DType dtype, size_t size_in_bytes);
  ~Buffer() override;

  size_t size_in_bytes() const { return size_in_bytes_; }
  const std::byte* data() const { return data_; }
  // Drops the derived data.
  std::byte* mutable_data() {
    if (derived_) [[unlikely]]
      derived_.reset();
    is_sealed_ = IsFixedWidth(dtype_);
    return data_;
  }

  // Makes the buffer own the strings or objects that its elements point to, and nothing else.
  void Seal() {
    if (!is_sealed_) [[unlikely]]
      OwnReferents();
  }
  // These keep something alive until the next `Seal`.
  std::string_view Keep(std::string_view text);
  void Keep(Ref<Object> object);

  // Valid until the buffer is next written.
  DerivedData* derived() const { return derived_.get(); }
  void set_derived(std::unique_ptr<DerivedData> data) const { derived_ = std::move(data); }

 private:
  struct Referents;

  Referents& referents();
  void OwnReferents();

  std::byte* data_;
  size_t size_in_bytes_;
  DType dtype_;
  bool is_sealed_ = true;
  std::unique_ptr<Referents> referents_;
  mutable std::unique_ptr<DerivedData> derived_;
};

}  // namespace tensorloom
