#include "ops/linalg/matmul_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/product.h"

namespace tensorloom {
namespace {

void MatMulKernel(KernelContext& c) {
  const bool is_batch = c.attrs().Has("adj_x");
  c.SetOutput(
      0, gpu::MatMul(c.input(0), c.attrs().GetBool(is_batch ? "adj_x" : "transpose_a"), c.input(1),
                     c.attrs().GetBool(is_batch ? "adj_y" : "transpose_b"), c.output_shape(0)));
}

}  // namespace

bool CanMultiplyOnGpu(const BoundOp& bound) {
  const DType dtype = bound.output_types()[0];
  const DTypes& types = bound.input_types();
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] != dtype && !bound.op().gpu.needs_on_host(i, types.size())) return false;
  }
  return IsGpuFloat(dtype);
}

constexpr GpuKernel kGpuMatMul = GpuMultiplies(MatMulKernel);

}  // namespace tensorloom
