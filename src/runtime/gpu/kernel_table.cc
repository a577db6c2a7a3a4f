#include "runtime/gpu/kernel_table.h"

namespace tensorloom {
namespace {

bool MovesFixedWidths(const BoundOp& bound) {
  const auto suits = [](DType type) { return IsFixedWidth(type) || type == DType::kResource; };
  return std::all_of(bound.input_types().begin(), bound.input_types().end(), suits) &&
         std::all_of(bound.output_types().begin(), bound.output_types().end(), IsFixedWidth);
}

}  // namespace

const GpuKernel* GpuKernelTable::Find(const BoundOp& bound) {
  static GpuKernelTable* const table = [] {
    auto* made = new GpuKernelTable();
    AddLayoutKernels(*made);
    AddMathKernels(*made);
    AddUpdateKernels(*made);
    return made;
  }();
  const OpEntry& op = bound.op();
  if (op.is_custom || op.kernel == nullptr) return nullptr;
  auto found = table->kernels_.find(op.name());
  if (found == table->kernels_.end()) {
    GpuKernel kernel = ElementwiseGpuKernel();
    if (op.kernel == ForwardKernel) kernel = {.kind = GpuKernel::Kind::kForwards};
    if (op.name().find("Apply") != std::string_view::npos) kernel = OptimizerGpuKernel(op);
    found = table->kernels_.emplace(op.name(), kernel).first;
  }
  const GpuKernel& kernel = found->second;
  if (!kernel.dispatches()) return &kernel;
  return (kernel.accepts != nullptr ? kernel.accepts : MovesFixedWidths)(bound) ? &kernel : nullptr;
}

const GpuKernel* FindGpuKernel(const BoundOp& bound) { return GpuKernelTable::Find(bound); }

void GpuKernelTable::Add(std::initializer_list<std::string_view> ops, const GpuKernel& kernel) {
  for (const std::string_view op : ops) kernels_.emplace(op, kernel);
}

}  // namespace tensorloom
