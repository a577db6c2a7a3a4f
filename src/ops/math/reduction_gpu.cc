#include "ops/math/reduction_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

bool CanReduce(const BoundOp& bound) {
  return gpu::CanReduce(bound.op().name(), bound.output_types()[0]);
}

Tensor ReduceInput(const KernelContext& c, std::string_view op) {
  const Tensor& input = c.input(0);
  AxisSet axes;
  for (const int64_t axis : c.input(1).ToInts()) axes.set(NormalizeAxis(axis, input.rank()));
  return gpu::Reduce(op, input, axes, c.output_shape(0));
}

void ReduceKernel(KernelContext& c) { c.SetOutput(0, ReduceInput(c, c.op_name())); }

void MeanKernel(KernelContext& c) {
  const Tensor sums = ReduceInput(c, "Sum");
  const size_t terms = sums.empty() ? 0 : c.input(0).size() / sums.size();
  c.SetOutput(0, gpu::Map("RealDiv", {sums, Tensor::Scalar(static_cast<float>(terms))}));
}

void L2LossKernel(KernelContext& c) {
  const Tensor sum = gpu::Reduce("Sum", gpu::Map("Square", {c.input(0)}), AxisSet().set(), {});
  c.SetOutput(0, gpu::Map("Mul", {sum, Tensor::Scalar(0.5F)}));
}

bool CanFindExtremes(const BoundOp& bound) {
  return gpu::CanReduce("Sum", bound.input_types()[0]) && IsIndex(bound.output_types()[0]);
}

void ExtremeKernel(KernelContext& c) {
  const int axis = NormalizeAxis(c.input(1).ToInt("dimension"), c.input(0).rank());
  gpu::FindExtremes(c.op_name(), c.input(0), axis, c.Allocate(0));
}

}  // namespace

constexpr GpuKernel kGpuReduce = {GpuKernel::Kind::kComputes, 0b10, ReduceKernel, CanReduce};
constexpr GpuKernel kGpuMean = {GpuKernel::Kind::kComputes, 0b10, MeanKernel, GivesFloat32};
constexpr GpuKernel kGpuL2Loss = {GpuKernel::Kind::kComputes, 0, L2LossKernel, GivesFloat32};
constexpr GpuKernel kGpuArgExtreme = {GpuKernel::Kind::kComputes, 0b10, ExtremeKernel,
                                      CanFindExtremes};

}  // namespace tensorloom
