// The box that one part of a partitioned variable takes up in the whole.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom {

class TensorPart {
 public:
  // As a length: all of the dimension.
  static constexpr int64_t kWhole = -1;

  // Throws unless the box lies within `whole`.
  TensorPart(Shape whole, const Dims& starts, const Dims& lengths);
  // From the text that savers use: "10 4 0,5:-" is the first five rows of a 10 by 4 tensor.
  static TensorPart Parse(std::string_view shape_and_slice);

  const Shape& whole_shape() const { return whole_; }

  // These throw if a tensor has the wrong shape. Strings are not sealed.
  Tensor Read(const Tensor& whole) const;
  void Write(const Tensor& part, Tensor& whole) const;

 private:
  // Calls `copy(offset_in_part, offset_in_whole, size)`, in bytes, for each contiguous run.
  template <class Copy>
  void ForEachRun(const Tensor& part, const Tensor& whole, Copy copy) const;

  Shape whole_;
  Dims starts_;
  Dims lengths_;
};

}  // namespace tensorloom
