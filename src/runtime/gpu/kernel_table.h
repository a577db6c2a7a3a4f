// What each op can do on the GPU.
#pragma once

#include <unordered_map>

#include "framework/kernel_context.h"

namespace tensorloom {

class GpuKernelTable {
 public:
  static const GpuKernel* Find(const BoundOp& bound);

  void Add(std::initializer_list<std::string_view> ops, const GpuKernel& kernel);

 private:
  std::unordered_map<std::string_view, GpuKernel> kernels_;
};

void AddLayoutKernels(GpuKernelTable& table);
void AddMathKernels(GpuKernelTable& table);
void AddUpdateKernels(GpuKernelTable& table);

// For ops that the table does not name, but for which the device may have a formula or a rule.
GpuKernel ElementwiseGpuKernel();
GpuKernel OptimizerGpuKernel(const OpEntry& op);

}  // namespace tensorloom
