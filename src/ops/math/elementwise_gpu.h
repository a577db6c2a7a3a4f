// Element-wise ops on the GPU.
#pragma once

#include "framework/gpu_kernel.h"
#include "tensor/tensor.h"

namespace tensorloom {

// Runs the formula that the device has under the op's name, if it has one for the dtypes.
extern const GpuKernel kGpuElementwise;
extern const GpuKernel kGpuSelect;
extern const GpuKernel kGpuAddN;

// Whether the first input and the first output are float32.
bool GivesFloat32(const BoundOp& bound);
// Whether the first input is float32 or float16.
bool TakesGpuFloats(const BoundOp& bound);
// Whether the device can add tensors of the first output's dtype.
bool CanAddOnGpu(const BoundOp& bound);

// `vector`, shaped so that it broadcasts along `axis` of a tensor of that rank.
Tensor AlongAxis(const Tensor& vector, int axis, int rank);

}  // namespace tensorloom
