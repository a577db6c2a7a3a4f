#include "ops/array/strided_read.h"

#include "gpu/placed.h"

namespace tensorloom {

Tensor ReadStrided(const Tensor& input, int64_t first, const Dims& dims, const Dims& strides,
                   const Shape& shape) {
  if (shape.num_elements() == 0) return {input.dtype(), shape};
  const Dims dense = StridesOf(Shape(dims));
  bool is_contiguous = true;
  for (size_t i = 0; i < dims.size(); ++i) is_contiguous &= dims[i] == 1 || strides[i] == dense[i];
  if (is_contiguous) return input.View(static_cast<size_t>(first), shape);

  Tensor output = AllocatePlaced(input.dtype(), shape);
  CopyElements(dims, input, {first, strides}, output, {0, dense});
  return output;
}

}  // namespace tensorloom
