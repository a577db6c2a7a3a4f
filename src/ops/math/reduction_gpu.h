// Reductions on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuReduce;
extern const GpuKernel kGpuL2Loss;
extern const GpuKernel kGpuEuclideanNorm;
extern const GpuKernel kGpuArgExtreme;
extern const GpuKernel kGpuScan;

}  // namespace tensorloom
