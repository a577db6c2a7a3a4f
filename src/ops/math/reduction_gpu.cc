#include "ops/math/reduction_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "gpu/tree.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

bool CanReduce(const BoundOp& bound) {
  return gpu::CanReduce(bound.op().name(), bound.input_types()[0]);
}

AxisSet AxesOf(const KernelContext& c) {
  AxisSet axes;
  for (const int64_t axis : c.input(1).ToInts()) axes.set(NormalizeAxis(axis, c.input(0).rank()));
  return axes;
}

void ReduceKernel(KernelContext& c) {
  c.SetOutput(0, gpu::Reduce(c.op_name(), c.input(0), AxesOf(c), c.output_shape(0)));
}

// The operand of a tree that is to finish it.
gpu::Tree SumOfSquares(const KernelContext& c, const AxisSet& axes) {
  gpu::Tree squares(c.inputs().first(1));
  squares.Add("Square", {0});
  return gpu::Tree({{gpu::Reduce("Sum", squares, c.input(0).shape(), axes, DType::kFloat32,
                                 c.output_shape(0))}});
}

void L2LossKernel(KernelContext& c) {
  gpu::Tree tree = SumOfSquares(c, AxisSet().set());
  tree.operands.push_back(Tensor::Scalar(0.5F));
  tree.Add("Mul", {0, 1}, c.output_type(0));
  c.SetOutput(0, tree.Run({}));
}

void EuclideanNormKernel(KernelContext& c) {
  gpu::Tree tree = SumOfSquares(c, AxesOf(c));
  tree.Add("Sqrt", {0}, c.output_type(0));
  c.SetOutput(0, tree.Run(c.output_shape(0)));
}

bool CanFindExtremes(const BoundOp& bound) {
  return CanReduce(bound) && IsIndex(bound.output_types()[0]);
}

void ExtremeKernel(KernelContext& c) {
  c.SetOutput(0, gpu::Reduce(c.op_name(), gpu::Tree(c.inputs().first(1)), c.input(0).shape(),
                             AxesOf(c), c.output_type(0), c.output_shape(0)));
}

bool CanScan(const BoundOp& bound) { return gpu::CanReduce("Sum", bound.input_types()[0]); }

void ScanKernel(KernelContext& c) {
  const int axis = NormalizeAxis(c.input(1).ToInt("axis"), c.input(0).rank());
  c.SetOutput(0, gpu::Scan(c.op_name() == "Cumsum" ? "Sum" : "Prod", c.input(0), axis,
                           c.attrs().GetBool("exclusive"), c.attrs().GetBool("reverse")));
}

}  // namespace

constexpr GpuKernel kGpuReduce = {GpuKernel::Kind::kComputes, 0b10, ReduceKernel, CanReduce};
constexpr GpuKernel kGpuL2Loss = {GpuKernel::Kind::kComputes, 0, L2LossKernel, TakesGpuFloats};
constexpr GpuKernel kGpuEuclideanNorm = {GpuKernel::Kind::kComputes, 0b10, EuclideanNormKernel,
                                         TakesGpuFloats};
constexpr GpuKernel kGpuArgExtreme = {GpuKernel::Kind::kComputes, 0b10, ExtremeKernel,
                                      CanFindExtremes};
constexpr GpuKernel kGpuScan = {GpuKernel::Kind::kComputes, 0b10, ScanKernel, CanScan};

}  // namespace tensorloom
