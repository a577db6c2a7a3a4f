// What each op can do on the GPU.
#pragma once

#include <unordered_map>

#include "framework/kernel_context.h"

namespace tensorloom {

struct GpuKernel {
  enum class Kind : uint8_t {
    // Passes tensors on wherever they are.
    kForwards,
    // Looks at shapes alone.
    kMeasures,
    // Gathers or slices. A GPU session places it there whatever the dtype.
    kIndexes,
    kComputes,
  };
  // A bit of `host_inputs`, for ops that take a list first.
  static constexpr uint32_t kLastInput = 1U << 31;

  bool dispatches() const { return kind >= Kind::kIndexes; }
  bool needs_on_host(size_t input, size_t num_inputs) const {
    return (input < 31 && (host_inputs >> input & 1) != 0) ||
           (input + 1 == num_inputs && (host_inputs & kLastInput) != 0);
  }

  Kind kind = Kind::kComputes;
  // A bit for each input that shapes the work, such as an axis, and is read on the CPU.
  uint32_t host_inputs = 0;
  // Null if the op's own kernel serves, because it moves data only through gpu/placed.h.
  KernelFunction run = nullptr;
  // Whether the dtypes and attributes suit. If null, any fixed-width dtypes do.
  bool (*accepts)(const BoundOp& bound) = nullptr;
};

class GpuKernelTable {
 public:
  // Null if the op, as it is bound, runs only on the CPU.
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
