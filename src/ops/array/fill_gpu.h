// Making tensors on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuFill;
extern const GpuKernel kGpuZerosLike;
extern const GpuKernel kGpuOneHot;

}  // namespace tensorloom
