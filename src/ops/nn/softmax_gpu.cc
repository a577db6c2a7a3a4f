#include "ops/nn/softmax_gpu.h"

#include <numeric>

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "gpu/indexing.h"
#include "ops/array/fill_gpu.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

void SoftmaxKernel(KernelContext& c) { c.SetOutput(0, gpu::Softmax(c.op_name(), c.input(0))); }

void SparseCrossEntropyKernel(KernelContext& c) {
  const Tensor& logits = c.input(0);
  // Gathering the labels' own numbers is what checks them.
  Tensor classes(DType::kInt32, {logits.dim(1)});
  const std::span numbers = classes.mutable_values<int32_t>();
  std::iota(numbers.begin(), numbers.end(), 0);
  Tensor labels = Tensor::OnDevice(DType::kInt32, c.input(1).shape());
  gpu::Gather({.limit = classes.size(), .count = labels.size(), .slice_bytes = sizeof(int32_t)},
              classes, gpu::Indices::Along(c.input(1), logits.dim(1), "labels"), labels);

  const Tensor wanted =
      OneHotOnGpu(labels, 1, logits.shape(), Tensor::Scalar(1.0F), Tensor::Scalar(0.0F));
  const Tensor logs = gpu::Softmax("LogSoftmax", logits);
  const Tensor picked =
      gpu::Reduce("Sum", gpu::Map("MulNoNan", {logs, wanted}), 0b10, labels.shape());
  c.SetOutput(0, gpu::Map("Neg", {picked}));
  c.SetOutput(1, gpu::Map("Sub", {gpu::Map("Exp", {logs}), wanted}));
}

void CrossEntropyKernel(KernelContext& c) {
  const Shape& shape = c.output_shape(1);
  const Tensor logs =
      gpu::Softmax("LogSoftmax", gpu::Map("Snapshot", c.inputs().first(1), DType::kFloat32, shape));
  const Tensor sums =
      gpu::Reduce("Sum", gpu::Map("Mul", {logs, c.input(1)}), 0b10, c.output_shape(0));
  c.SetOutput(0, gpu::Map("Neg", {sums}));
  c.SetOutput(1, gpu::Map("Sub", {gpu::Map("Exp", {logs}), c.input(1)}));
}

}  // namespace

constexpr GpuKernel kGpuSoftmax = {GpuKernel::Kind::kComputes, 0, SoftmaxKernel, GivesFloat32};
constexpr GpuKernel kGpuCrossEntropy = {GpuKernel::Kind::kComputes, 0, CrossEntropyKernel,
                                        GivesFloat32};
constexpr GpuKernel kGpuSparseCrossEntropy = {GpuKernel::Kind::kComputes, 0,
                                              SparseCrossEntropyKernel, GivesFloat32};

}  // namespace tensorloom
