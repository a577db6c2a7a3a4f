// Allocation and copying that happen wherever the running kernel was placed. A kernel that moves
// data only through these serves both the CPU and the GPU.
#pragma once

#include "tensor/tensor.h"

namespace tensorloom {

// While one exists, the running kernel is placed on the GPU.
class GpuScope {
 public:
  GpuScope(std::string_view op_name, std::string_view node_name)
      : op_name(op_name), node_name(node_name) {
    current = this;
  }
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope() { current = nullptr; }

  static inline const GpuScope* current = nullptr;

  // For errors that surface after the kernel has returned.
  std::string_view op_name;
  std::string_view node_name;
};

inline bool IsPlacedOnGpu() { return GpuScope::current != nullptr; }

// Uninitialised.
Tensor AllocatePlaced(DType dtype, Shape shape);
Tensor ZerosPlaced(DType dtype, Shape shape);
Tensor ClonePlaced(const Tensor& tensor);

// A walk over a tensor's elements: the one at `index` is number first + index · strides.
struct Walk {
  int64_t first;
  const Dims& strides;
};

// For every index within `dims`, copies the element of one walk to that of the other. Strides may
// be negative, and the source's may be 0. Nothing is checked, and the two share no buffer.
void CopyElements(const Dims& dims, const Tensor& from, Walk from_walk, Tensor& to, Walk to_walk);

}  // namespace tensorloom
