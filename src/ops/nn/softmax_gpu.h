// Softmax and its losses on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuSoftmax;
extern const GpuKernel kGpuCrossEntropy;
extern const GpuKernel kGpuSparseCrossEntropy;

}  // namespace tensorloom
