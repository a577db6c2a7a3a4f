#include "ops/nn/fused_matmul_gpu.h"

#include "gpu/product.h"
#include "ops/linalg/matmul_gpu.h"
#include "ops/nn/fusion.h"

namespace tensorloom {
namespace {

void FusedMatMulKernel(KernelContext& c) {
  const FusedOps fused(c.attrs());
  c.SetOutput(0, gpu::MatMul(c.input(0), c.attrs().GetBool("transpose_a"), c.input(1),
                             c.attrs().GetBool("transpose_b"), c.output_shape(0),
                             fused.ToGpuEpilogue(c, 1)));
}

}  // namespace

constexpr GpuKernel kGpuFusedMatMul = GpuMultiplies(FusedMatMulKernel);

}  // namespace tensorloom
