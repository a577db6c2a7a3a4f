// A vector of trivially copyable values that stays off the heap while it is short.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace tensorloom {

template <class T, size_t kInline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() = default;
  explicit SmallVector(size_t size, T value = T()) { resize(size, value); }
  SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(const SmallVector& other) { CopyFrom(other); }
  SmallVector(SmallVector&& other) noexcept { TakeFrom(other); }
  ~SmallVector() { Release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) CopyFrom(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      Release();
      TakeFrom(other);
    }
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) {
    Reserve(size_ + 1);
    data_[size_++] = value;
  }
  // `items` must not point into this vector.
  void append(std::span<const T> items) {
    Reserve(size_ + items.size());
    for (const T& item : items) data_[size_++] = item;
  }
  void resize(size_t size, T value = T()) {
    Reserve(size);
    while (size_ < size) data_[size_++] = value;
    size_ = size;
  }
  void InsertAt(size_t index, T value) {
    push_back(value);
    for (size_t i = size_ - 1; i > index; --i) data_[i] = data_[i - 1];
    data_[index] = value;
  }
  void EraseAt(size_t index) {
    for (size_t i = index + 1; i < size_; ++i) data_[i - 1] = data_[i];
    --size_;
  }

  bool operator==(const SmallVector& other) const {
    if (size_ != other.size_) return false;
    for (size_t i = 0; i < size_; ++i) {
      if (data_[i] != other.data_[i]) return false;
    }
    return true;
  }

 private:
  void Reserve(size_t size) {
    if (size > capacity_) [[unlikely]]
      Grow(size);
  }

  [[gnu::noinline]] void Grow(size_t size) {
    const size_t capacity = std::max(size, capacity_ * 2);
    T* grown = new T[capacity];
    std::memcpy(grown, data_, size_ * sizeof(T));
    Release();
    data_ = grown;
    capacity_ = capacity;
  }

  void Release() {
    if (data_ != inline_) [[unlikely]]
      delete[] data_;
  }

  // A copy of fixed size compiles to a few vector moves; one of variable size is a call.
  [[gnu::noinline]] void CopyFrom(const SmallVector& other) {
    Reserve(other.size_);
    size_ = other.size_;
    if (size_ <= kInline) {
      std::memcpy(data_, other.data_, sizeof inline_);
    } else {
      std::memcpy(data_, other.data_, size_ * sizeof(T));
    }
  }

  [[gnu::noinline]] void TakeFrom(SmallVector& other) noexcept {
    std::memcpy(inline_, other.inline_, sizeof inline_);
    data_ = other.data_ == other.inline_ ? inline_ : other.data_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.data_ = other.inline_;
    other.size_ = 0;
    other.capacity_ = kInline;
  }

  T inline_[kInline];
  T* data_ = inline_;
  size_t size_ = 0;
  size_t capacity_ = kInline;
};

}  // namespace tensorloom
