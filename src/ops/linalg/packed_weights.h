// Keeps a product's right-hand side packed, or a filter transformed, in the weight store.
#pragma once

#include "compute/gemm.h"
#include "tensor/tensor.h"

namespace tensorloom {

struct WinogradForm;

struct PackedWeights final : Object {
  PackedGroups groups;
};

// The packed form of `matrix`, which lies in `tensor`. Null the first time that it is asked for:
// most operands are used once, and those are cheaper to pack block by block during the product.
// Null too when memory is short.
Ref<PackedWeights> PackedIfReused(const Tensor& tensor, const MatrixView<float>& matrix,
                                  size_t groups = 1);

// What TransformFilter gives, which is kept unless memory is short.
Tensor TransformedFilter(const Tensor& filter, const WinogradForm& form);

}  // namespace tensorloom
