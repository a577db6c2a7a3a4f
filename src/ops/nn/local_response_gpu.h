// Local response normalization and its gradient on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuLocalResponse;

}  // namespace tensorloom
