// Updating resource variables on the GPU.
#pragma once

#include "ops/array/scatter_gpu.h"

namespace tensorloom {

void AccumulateOnGpu(KernelContext& c, std::string_view rule);
void ScatterRowsOnGpu(KernelContext& c, std::string_view rule);

}  // namespace tensorloom
