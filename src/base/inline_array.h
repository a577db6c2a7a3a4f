// An array of objects for one call, off the heap when there are few.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace tensorloom {

// Only the `size` items are constructed, so unused room costs nothing.
template <class T, size_t kInline>
class InlineArray {
 public:
  explicit InlineArray(size_t size)
      : items_(size > kInline ? std::allocator<T>().allocate(size) : reinterpret_cast<T*>(room_),
               size) {
    std::uninitialized_value_construct(items_.begin(), items_.end());
  }
  InlineArray(const InlineArray&) = delete;
  InlineArray& operator=(const InlineArray&) = delete;
  ~InlineArray() {
    std::destroy(items_.begin(), items_.end());
    if (items_.size() > kInline) std::allocator<T>().deallocate(items_.data(), items_.size());
  }

  std::span<T> span() { return items_; }

 private:
  alignas(T) std::byte room_[kInline * sizeof(T)];
  std::span<T> items_;
};

}  // namespace tensorloom
