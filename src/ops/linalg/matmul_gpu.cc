#include "ops/linalg/matmul_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/product.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

void MatMulKernel(KernelContext& c) {
  const bool is_batch = c.attrs().Has("adj_x");
  gpu::MatMul(c.input(0), c.attrs().GetBool(is_batch ? "adj_x" : "transpose_a"), c.input(1),
              c.attrs().GetBool(is_batch ? "adj_y" : "transpose_b"), c.Allocate(0));
}

}  // namespace

constexpr GpuKernel kGpuMatMul = {GpuKernel::Kind::kComputes, 0, MatMulKernel, GivesFloat32};

}  // namespace tensorloom
