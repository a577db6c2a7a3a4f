// Keeps a product's right-hand side packed beside its buffer, until the buffer is next written.
#pragma once

#include "compute/gemm.h"
#include "tensor/tensor.h"

namespace tensorloom {

// The packed form of `matrix`, which lies in `tensor`. Null the first time that it is asked for:
// most operands are used once, and those are cheaper to pack block by block during the product.
const PackedGroups* PackedIfReused(const Tensor& tensor, const MatrixView<float>& matrix,
                                   size_t groups = 1);

}  // namespace tensorloom
