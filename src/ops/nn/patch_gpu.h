// ExtractImagePatches and Dilation2D on the GPU.
#pragma once

#include "compute/window.h"
#include "tensor/tensor.h"

namespace tensorloom {

// The result has `shape`, which is not empty.
Tensor PatchesOnGpu(const Tensor& images, const Window& window, const Shape& shape);

void DilateOnGpu(const Tensor& images, const Tensor& filter, const Window& window, Tensor& result);

}  // namespace tensorloom
