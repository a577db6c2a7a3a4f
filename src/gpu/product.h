// Matrix products on the GPU.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom::gpu {

// Stacks of float32 matrices, which broadcast to that of `result`.
void MatMul(const Tensor& left, bool transpose_left, const Tensor& right, bool transpose_right,
            Tensor& result);

}  // namespace tensorloom::gpu
