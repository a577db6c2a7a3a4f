#include "ops/array/unique_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/indexing.h"

namespace tensorloom {
namespace {

// Only where the node says that its consumers can do with padding.
bool CanPadUnique(const BoundOp& bound) {
  return bound.attrs().GetBoolOr("_allows_padding", false) && IsIndex(bound.input_types()[0]) &&
         bound.output_types()[1] == DType::kInt32;
}

void PaddedUniqueKernel(KernelContext& c) {
  const Tensor& indices = c.input(0);
  gpu::PaddedUnique(indices, c.Allocate(0, indices.shape()), c.Allocate(1, indices.shape()));
}

}  // namespace

constexpr GpuKernel kGpuUnique = {GpuKernel::Kind::kComputes, 0, PaddedUniqueKernel, CanPadUnique};

}  // namespace tensorloom
