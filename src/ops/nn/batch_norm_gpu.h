// Batch normalization on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuBatchNorm;
extern const GpuKernel kGpuBatchNormGrad;

}  // namespace tensorloom
