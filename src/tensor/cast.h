// Conversion between number types, as TensorFlow's Cast does it.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom {

// Returns `tensor` itself if it already has that dtype.
Tensor Cast(const Tensor& tensor, DType dtype);

}  // namespace tensorloom
