// Convolution and its gradient ops on the GPU.
#pragma once

#include "framework/gpu_kernel.h"
#include "ops/nn/convolution_geometry.h"

namespace tensorloom {

namespace gpu {
struct Convolution;
}

// Also for `Conv` and the fused forms.
extern const GpuKernel kGpuConvolution;
extern const GpuKernel kGpuBackpropInput;
extern const GpuKernel kGpuBackpropFilter;

// For known shapes that fit together.
gpu::Convolution ConvolutionForGpu(const ConvolutionGeometry& geometry, FilterKind kind,
                                   const Shape& input, const Shape& filter, const Shape& output);

}  // namespace tensorloom
