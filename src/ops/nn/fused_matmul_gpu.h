// _FusedMatMul on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuFusedMatMul;

}  // namespace tensorloom
