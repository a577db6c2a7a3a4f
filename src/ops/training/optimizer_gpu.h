// Optimizer updates of resource variables on the GPU.
#pragma once

#include "ops/array/scatter_gpu.h"

namespace tensorloom {

void OptimizeOnGpu(KernelContext& c, std::string_view rule);

}  // namespace tensorloom
