#include "framework/gpu_kernel.h"

#include <algorithm>

#include "framework/bound_op.h"
#include "tensor/device.h"

namespace tensorloom {
namespace {

bool MovesFixedWidths(const BoundOp& bound) {
  const auto suits = [](DType type) { return IsFixedWidth(type) || type == DType::kResource; };
  return std::all_of(bound.input_types().begin(), bound.input_types().end(), suits) &&
         std::all_of(bound.output_types().begin(), bound.output_types().end(), IsFixedWidth);
}

}  // namespace

const GpuKernel* FindGpuKernel(const BoundOp& bound) {
  const GpuKernel& kernel = bound.op().gpu;
  if (kernel.kind == GpuKernel::Kind::kNone) return nullptr;
  if (!kernel.dispatches() && kernel.accepts == nullptr) return &kernel;
  if (Device::installed == nullptr) return nullptr;
  return (kernel.accepts != nullptr ? kernel.accepts : MovesFixedWidths)(bound) ? &kernel : nullptr;
}

}  // namespace tensorloom
