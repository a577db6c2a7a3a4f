// Matrix products on the GPU.
#pragma once

#include "framework/gpu_kernel.h"
#include "gpu/elements.h"

namespace tensorloom {

extern const GpuKernel kGpuMatMul;

// Whether the result is float32 or float16, and so is every input that the GPU would read.
bool CanMultiplyOnGpu(const BoundOp& bound);

constexpr GpuKernel GpuMultiplies(void (*run)(KernelContext&), uint32_t host_inputs = 0) {
  return {.kind = GpuKernel::Kind::kComputes,
          .host_inputs = host_inputs,
          .run = run,
          .accepts = CanMultiplyOnGpu,
          .multiplies = true};
}

}  // namespace tensorloom
