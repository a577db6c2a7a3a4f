// Lists, arrays and optionals hold tensors wherever they are, so a loop never waits to store one.
#pragma once

#include "framework/gpu_kernel.h"
#include "tensor/tensor.h"

namespace tensorloom {

// Whether the GPU can add what the op stores, as the sum of two lists would need it to.
bool CanHoldOnGpu(const BoundOp& bound);

// For an op that stores tensors or takes them out. One that joins them does so on the GPU if the
// host lacks any.
constexpr GpuKernel GpuHolds(uint32_t host_inputs = 0) {
  return {GpuKernel::Kind::kHolds, host_inputs, nullptr, CanHoldOnGpu};
}

inline bool IsOnlyOnGpu(const Tensor& element) {
  return element && !element.buffer().has_host_copy();
}

// The elements one after another. Absent ones are zeros, of the number of rows in `lengths`.
Tensor JoinOnGpu(std::span<const Tensor> elements, const Dims& lengths, DType dtype, Shape shape);
Tensor AddOnGpu(const Tensor& a, const Tensor& b);

}  // namespace tensorloom
