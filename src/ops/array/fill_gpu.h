// Making tensors on the GPU.
#pragma once

#include "framework/gpu_kernel.h"
#include "tensor/tensor.h"

namespace tensorloom {

extern const GpuKernel kGpuFill;
extern const GpuKernel kGpuZerosLike;
extern const GpuKernel kGpuOneHot;

// `on` where the position along `axis` of `shape` is the index, and `off` elsewhere.
Tensor OneHotOnGpu(const Tensor& indices, int axis, const Shape& shape, const Tensor& on,
                   const Tensor& off);

}  // namespace tensorloom
