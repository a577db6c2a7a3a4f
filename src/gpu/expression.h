// Trees of any size on the GPU.
#pragma once

#include "gpu/tree.h"

namespace tensorloom::gpu {

// `CanMap` holds for every term but those of gpu/rows.h, whose rows are not empty. The result is
// what the terms give one by one, seen in `shape`. It takes one dispatch, unless that would exceed
// WebGPU's default limits or need rows of different lengths.
Tensor Evaluate(const Tree& tree, const Shape& shape);

}  // namespace tensorloom::gpu
