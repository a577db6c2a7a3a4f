// A matrix product with a bias and an activation in the same node.
#include "ops/nn/fused_matmul_gpu.h"
#include "ops/nn/fusion.h"
#include "ops/nn/tensor_math.h"

namespace tensorloom {
namespace {

struct FusedProduct {
  explicit FusedProduct(const Attrs& attrs)
      : fused(attrs),
        transpose_a(attrs.GetBool("transpose_a")),
        transpose_b(attrs.GetBool("transpose_b")) {}

  FusedOps fused;
  bool transpose_a;
  bool transpose_b;
};

void FusedMatMulShape(ShapeContext& c) {
  const auto& [fused, transpose_a, transpose_b] = c.State<FusedProduct>();
  const Shape a = c.InputWithRank(0, 2);
  const Shape b = c.InputWithRank(1, 2);
  MergeDims(a.dim(transpose_a ? 0 : 1), b.dim(transpose_b ? 1 : 0),
            "The columns of the left operand and the rows of the right one");
  const Shape result = {a.dim(transpose_a ? 1 : 0), b.dim(transpose_b ? 0 : 1)};
  fused.CheckOperands(c, result, 1);
  c.SetOutput(0, result);
}

void FusedMatMulKernel(KernelContext& c) {
  const auto& [fused, transpose_a, transpose_b] = c.State<FusedProduct>();
  Tensor& result = c.Allocate(0);
  const FusedOps::Split split = fused.SplitForEpilogue(c, 1);
  MultiplyByWeights(c.input(0), transpose_a, c.input(1), transpose_b, split.epilogue, result);
  fused.Finish(c, split, 1, result);
}

void FusedMatMulGradient(GradientContext& c) {
  FusedGradient(c, "MatMul", c.attrs().Pick({"transpose_a", "transpose_b"}), 0);
}

}  // namespace

void RegisterFusedMatmulOps(OpRegistry& registry) {
  registry.Add("_FusedMatMul")
      .SetShape(FusedMatMulShape)
      .SetKernel(FusedMatMulKernel, Widen::kHalves)
      .SetGradient(FusedMatMulGradient)
      .SetGpu(kGpuFusedMatMul);
}

}  // namespace tensorloom
