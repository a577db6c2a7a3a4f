// Pooling and its gradients on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

// Its `host_inputs` are left to the op.
extern const GpuKernel kGpuPool;

}  // namespace tensorloom
