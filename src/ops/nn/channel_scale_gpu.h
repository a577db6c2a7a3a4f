// _FoldScales and _ApplyScales on the GPU.
#pragma once

#include <cstdint>

#include "framework/gpu_kernel.h"
#include "tensor/tensor.h"

namespace tensorloom {

namespace gpu {
class EpilogueStage;
}

extern const GpuKernel kGpuFoldScales;
extern const GpuKernel kGpuApplyScales;

// Adds the terms of _ApplyScales for that value of the stage, and returns the last.
int64_t AddScaleTerms(gpu::EpilogueStage& stage, int64_t value, const Tensor& scales);

}  // namespace tensorloom
