// Element-wise trees on the GPU.
#pragma once

#include "proto/fusion.pb.h"
#include "tensor/tensor.h"

namespace tensorloom::gpu {

// The operands broadcast to `shape`, and `CanMap` holds for every term. The result is what the
// terms give one by one. It takes one dispatch, unless that would exceed WebGPU's default limits.
Tensor Evaluate(const fusion::Expression& expression, std::span<const Tensor> operands,
                const Shape& shape);

}  // namespace tensorloom::gpu
