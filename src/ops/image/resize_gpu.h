// Resizing and cropping images on the GPU.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

extern const GpuKernel kGpuResize;
// Its `host_inputs` are left to the op.
extern const GpuKernel kGpuResizeGrad;

// Whether the GPU can read the first input as float32.
bool HasPlainPixels(const BoundOp& bound);
// CropAndResize, of boxes that have been checked.
void CropOnGpu(KernelContext& c);

}  // namespace tensorloom
