// Reductions on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuReduce;
extern const GpuKernel kGpuMean;
extern const GpuKernel kGpuL2Loss;
extern const GpuKernel kGpuArgExtreme;

}  // namespace tensorloom
