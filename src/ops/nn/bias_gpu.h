// Adding a bias on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuBiasAdd;
extern const GpuKernel kGpuBiasAddGrad;

}  // namespace tensorloom
