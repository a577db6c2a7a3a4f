// The value behind the TensorList ops.
#pragma once

#include <vector>

#include "ops/list/variant.h"

namespace tensorloom {

class TensorList : public Variant {
 public:
  // A negative `max_size` means no limit.
  TensorList(DType dtype, Shape element_shape, int64_t max_size = -1)
      : dtype_(dtype), element_shape_(std::move(element_shape)), max_size_(max_size) {}

  DType dtype() const { return dtype_; }
  // May be partly unknown, and then the elements' shapes may differ.
  const Shape& element_shape() const { return element_shape_; }
  // An element that was never set is absent, and reads as zeros.
  std::span<const Tensor> elements() const { return elements_; }
  int64_t size() const { return static_cast<int64_t>(elements_.size()); }

  // Throws if there is no such index.
  const Tensor& At(int64_t index) const;
  // The element, or zeros in the shape that `wanted`, the list and the other elements agree on.
  Tensor Read(int64_t index, const Shape& wanted) const;

  void Set(int64_t index, Tensor element);
  void PushBack(Tensor element);
  void Resize(int64_t size);

  Ref<Variant> Copy() const override;
  void SetToZeros() override;
  void Add(const Variant& other) override;

 private:
  DType dtype_;
  Shape element_shape_;
  int64_t max_size_;
  std::vector<Tensor> elements_;
};

}  // namespace tensorloom
