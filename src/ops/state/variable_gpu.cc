#include "ops/state/variable_gpu.h"

#include "gpu/arithmetic.h"
#include "gpu/indexing.h"
#include "ops/state/variable_access.h"

namespace tensorloom {

void AccumulateOnGpu(KernelContext& c, std::string_view rule) {
  Tensor& target = VariableInput(c).Mutate(c.input(1).dtype());
  gpu::ApplyDense({rule, {&target}, c.input(1), {}});
}

void ScatterRowsOnGpu(KernelContext& c, std::string_view rule) {
  Tensor updates = c.input(2);
  Tensor& target = VariableInput(c).Mutate(updates.dtype());
  const Shape full = c.input(1).shape().Concat(target.shape().Slice(1));
  if (updates.shape() != full) updates = gpu::Map("Snapshot", {&updates, 1}, updates.dtype(), full);
  gpu::ApplySparse({rule, {&target}, updates, {}}, gpu::Indices::Along(c.input(1), target.dim(0)));
}

}  // namespace tensorloom
