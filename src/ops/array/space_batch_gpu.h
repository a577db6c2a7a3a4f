// SpaceToBatchND and BatchToSpaceND on the GPU.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom {

// Neither the input nor the result, which has `shape`, is empty.
Tensor MoveBlocksOnGpu(const Tensor& input, bool to_batch, const Dims& block, const Dims& margins,
                       const Shape& shape);

}  // namespace tensorloom
