#include "ops/array/strided_read.h"

#include "compute/strided_copy.h"

namespace tensorloom {

Tensor ReadStrided(const Tensor& input, int64_t first, const Dims& dims, const Dims& strides,
                   const Shape& shape) {
  if (shape.num_elements() == 0) return {input.dtype(), shape};
  const Dims dense = StridesOf(Shape(dims));
  bool is_contiguous = true;
  for (size_t i = 0; i < dims.size(); ++i) is_contiguous &= dims[i] == 1 || strides[i] == dense[i];
  if (is_contiguous) return input.View(static_cast<size_t>(first), shape);

  Tensor output(input.dtype(), shape);
  const size_t width = input.element_size();
  StridedCopy(width, dims, input.data() + first * width, strides, output.mutable_data(), dense);
  return output;
}

}  // namespace tensorloom
