#include "ops/list/elements_gpu.h"

#include "framework/bound_op.h"
#include "gpu/arithmetic.h"
#include "gpu/moves.h"
#include "gpu/placed.h"

namespace tensorloom {
namespace {

const char* SumOpFor(DType dtype) { return dtype == DType::kBool ? "LogicalOr" : "AddV2"; }

}  // namespace

bool CanHoldOnGpu(const BoundOp& bound) {
  const DTypes& types = bound.input_types();
  for (size_t i = 0; i < types.size(); ++i) {
    const DType type = types[i];
    if (!IsFixedWidth(type) || bound.op().gpu.needs_on_host(i, types.size())) continue;
    if (!gpu::CanMap(SumOpFor(type), {type, type}, type)) return false;
  }
  return true;
}

Tensor JoinOnGpu(std::span<const Tensor> elements, const Dims& lengths, DType dtype, Shape shape) {
  Tensor joined = Tensor::OnDevice(dtype, shape);
  std::vector<Tensor> parts(elements.begin(), elements.end());
  Tensor zeros;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i]) continue;
    if (!zeros || zeros.dim(0) != lengths[i]) {
      zeros = Tensor::Zeros(dtype, shape.WithDim(0, lengths[i]));
    }
    parts[i] = zeros;
  }
  gpu::Join(parts, 1, joined);
  return joined;
}

Tensor AddOnGpu(const Tensor& a, const Tensor& b) {
  const GpuScope scope("AddN", "");
  return gpu::Map(SumOpFor(a.dtype()), {a, b});
}

}  // namespace tensorloom
