// Einsum on the GPU. A product walks its operands where they lie, whatever the equation.
#pragma once

#include <span>
#include <string_view>

#include "framework/gpu_kernel.h"
#include "tensor/tensor.h"

namespace tensorloom {

namespace gpu {
class EpilogueStage;
}

extern const GpuKernel kGpuEinsum;

// The inputs must suit the equation.
Tensor EinsumOnGpu(std::string_view equation, std::span<const Tensor> inputs,
                   std::span<const gpu::EpilogueStage> epilogue = {});

}  // namespace tensorloom
