// What every op does whose output is its input, read in some regular order.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom {

// The elements input[first + index · strides], for each index within `dims` in row-major order, as
// a tensor of `shape`. It is a view if they lie one after another. Unless `shape` is empty, every
// element named must exist.
Tensor ReadStrided(const Tensor& input, int64_t first, const Dims& dims, const Dims& strides,
                   const Shape& shape);

}  // namespace tensorloom
