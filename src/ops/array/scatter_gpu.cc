#include "ops/array/scatter_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/indexing.h"

namespace tensorloom {
namespace {

void ScatterNdInto(Tensor& result, std::string_view rule, const Tensor& given,
                   const Tensor& values) {
  // A vector stands for index vectors of length 1.
  const Tensor indices = given.rank() == 1 ? given.Reshaped({given.dim(0), 1}) : given;
  gpu::ApplySparse({rule, {&result}, values, {}, false},
                   gpu::Indices::Into(indices, result.shape()));
}

}  // namespace

bool CanApplyRule(const BoundOp& bound, std::string_view rule) {
  const DType dtype = bound.attrs().GetType(bound.attrs().Has("dtype") ? "dtype" : "T");
  return gpu::CanUpdate(rule, dtype) &&
         bound.attrs().GetStringOr("bad_indices_policy", "") != "IGNORE";
}

void ScatterNdOnGpu(KernelContext& c, std::string_view rule) {
  ScatterNdInto(c.AllocateZeros(0), rule, c.input(0), c.input(1));
}

void TensorScatterOnGpu(KernelContext& c, std::string_view rule) {
  ScatterNdInto(c.AllocateFrom(0, 0), rule, c.input(1), c.input(2));
}

}  // namespace tensorloom
