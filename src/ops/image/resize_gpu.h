// Resizing and cropping images on the GPU.
#pragma once

#include "framework/gpu_kernel.h"
#include "ops/image/resampling.h"

namespace tensorloom {

extern const GpuKernel kGpuResize;
// Its `host_inputs` are left to the op.
extern const GpuKernel kGpuResizeGrad;

// Whether the GPU can read the first input as float32.
bool HasPlainPixels(const BoundOp& bound);
// As their namesakes in resampling.h, in float32.
Tensor ResizeOnGpu(const ResizeOptions& options, const Tensor& images, const Shape& shape);
Tensor ScaleAndTranslateOnGpu(const Filter& filter, const Tensor& images, const Shape& shape,
                              const float* scale, const float* translation);
// CropAndResize, of boxes that have been checked.
void CropOnGpu(KernelContext& c);

}  // namespace tensorloom
