// A dense, row-major view of a buffer. Copies share the buffer, which is written only while it has
// one owner.
#pragma once

#include <span>

#include "base/error.h"
#include "base/shape.h"
#include "tensor/buffer.h"
#include "tensor/element_types.h"

namespace tensorloom {

class Tensor {
 public:
  // No tensor at all.
  Tensor();
  // Uninitialised. Throws if the shape is not fully known or is too large.
  Tensor(DType dtype, Shape shape);

  // Out of line, to keep kernels small.
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  static Tensor Zeros(DType dtype, Shape shape);
  // On the installed device. Uninitialised if `contents` is null.
  static Tensor OnDevice(DType dtype, Shape shape, const std::byte* contents = nullptr);
  // `bytes` must be exactly the tensor's size.
  static Tensor FromBytes(DType dtype, Shape shape, std::span<const std::byte> bytes);
  template <class T>
  static Tensor FromValues(Shape shape, std::span<const T> values) {
    return FromBytes(kDTypeOf<T>, std::move(shape), std::as_bytes(values));
  }
  template <class T>
  static Tensor Scalar(const T& value) {
    return FromValues<T>({}, {&value, 1});
  }
  // An int32 or int64 tensor. Throws if a value does not fit.
  static Tensor FromInts(DType dtype, Shape shape, std::span<const int64_t> values);
  static Tensor IntVector(DType dtype, std::span<const int64_t> values);
  // A scalar of dtype resource or variant.
  static Tensor Handle(DType dtype, Ref<Object> object);

  explicit operator bool() const { return static_cast<bool>(buffer_); }
  // Lets go of the buffer.
  void Reset() { buffer_ = {}; }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int axis) const { return shape_.dim(axis); }
  // The number of elements. Unless it is 0, every dimension fits in size_t too.
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t element_size() const { return SizeOf(dtype_); }
  size_t size_in_bytes() const { return size_ * element_size(); }

  // Unchecked: T is the element type, or any type of its width.
  template <class T = std::byte>
  const T* data() const {
    return reinterpret_cast<const T*>(buffer_->data() + offset_);
  }
  template <class T = std::byte>
  T* mutable_data() {
    return reinterpret_cast<T*>(buffer_->mutable_data() + offset_);
  }
  template <class T>
  std::span<const T> values() const {
    return {data<T>(), size_};
  }
  template <class T>
  std::span<T> mutable_values() {
    return {mutable_data<T>(), size_};
  }

  // The only element. Throws, naming `what`, unless there is exactly one and it is a T.
  template <class T>
  const T& scalar(std::string_view what) const {
    RequireOneElement(kDTypeOf<T>, what);
    return *data<T>();
  }
  // The only element, of any integer dtype.
  int64_t ToInt(std::string_view what) const;
  // The only element, of any real dtype.
  double ToDouble(std::string_view what) const;
  // All elements, of any integer dtype.
  Dims ToInts() const;
  // What a one-element resource or variant points to. Throws, naming `what`, unless it is a T.
  template <class T>
  T& object(std::string_view what) const {
    T* object = dynamic_cast<T*>(OnlyObject());
    TL_REQUIRE(object != nullptr, "Expected ", what, ", but got another ", dtype_, shape_);
    return *object;
  }

  // Copies `text` in. A view that outlives the kernel can simply be stored through mutable_data.
  void SetString(size_t index, std::string_view text);
  void SetObject(size_t index, Ref<Object> object);
  // Takes ownership of the strings or objects that elements point to. A kernel's outputs are
  // sealed for it; any other tensor that is written and then kept must be sealed by its writer.
  void Seal() const { buffer_->Seal(); }

  // Views: they share the buffer.
  Tensor Reshaped(Shape shape) const;
  // The elements from `first` on, in the given shape.
  Tensor View(size_t first, Shape shape) const;
  // The same bytes as another fixed-width dtype.
  Tensor Reinterpreted(DType dtype, Shape shape) const;
  // Any part of the buffer, whether or not this tensor shows it.
  Tensor ViewOfBuffer(DType dtype, size_t byte_offset, Shape shape) const;

  Tensor Clone() const;
  // Whether nothing else sees the buffer, so that it may be written.
  bool is_exclusive() const { return buffer_->has_one_owner(); }
  const Buffer& buffer() const { return *buffer_; }

  bool is_on_device() const { return buffer_->is_on_device(); }
  DeviceMemory mutable_device_memory() { return buffer_->mutable_device_memory(); }
  // Where the elements start in the buffer.
  size_t byte_offset() const { return offset_; }

 private:
  void RequireOneElement(DType dtype, std::string_view what) const;
  Object* OnlyObject() const;

  Shape shape_;
  Ref<Buffer> buffer_;
  size_t offset_ = 0;
  size_t size_ = 0;
  DType dtype_ = DType::kInvalid;
};

// The number of elements in such a tensor. Throws if there can be no such tensor.
size_t CheckedTensorSize(DType dtype, const Shape& shape);

// Equal dtype, shape and contents, bit for bit.
bool AreIdentical(const Tensor& a, const Tensor& b);

}  // namespace tensorloom
