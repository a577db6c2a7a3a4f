#include "ops/nn/softmax_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/indexing.h"
#include "gpu/rows.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

void SoftmaxKernel(KernelContext& c) {
  Tensor& result = c.Allocate(0);
  if (result.empty()) return;
  gpu::Tree tree(c.inputs());
  tree.Add(c.op_name(), {0}, result.dtype());
  gpu::RowDispatch(tree, result.shape(), &result).Run();
}

// Given the numbers of the softmax's logarithms, of the labels, and of the losses' negatives.
// The tree's last operand is 0.
void FinishCrossEntropy(KernelContext& c, gpu::Tree& tree, int64_t logs, int64_t labels,
                        int64_t gains) {
  const Shape& shape = c.output_shape(1);
  const int64_t losses = tree.Add("Sub", {std::ssize(tree.operands) - 1, gains}, c.output_type(0));
  tree.Add("Sub", {tree.Add("Exp", {logs}), labels}, c.output_type(1));
  const gpu::Summary summary = {{losses}, &c.Allocate(0), shape.dim(0), shape.dim(1)};
  gpu::RowDispatch(tree, shape, &c.Allocate(1), summary).Run();
}

// Sets the outputs if so.
bool HasNoLogits(KernelContext& c) {
  if (c.output_shape(1).num_elements() > 0) return false;
  c.AllocateZeros(0);
  c.Allocate(1);
  return true;
}

void SparseCrossEntropyKernel(KernelContext& c) {
  if (HasNoLogits(c)) return;
  const Tensor& logits = c.input(0);
  // Gathering the labels' logits is also what checks them.
  Tensor picked = Tensor::OnDevice(logits.dtype(), {logits.dim(0), 1});
  gpu::Gather({.batches = picked.size(),
               .limit = logits.size() / picked.size(),
               .count = 1,
               .slice_bytes = logits.element_size()},
              logits, gpu::Indices::Along(c.input(1), logits.dim(1), "labels"), picked);

  gpu::Tree tree({{logits, picked, c.input(1).Reshaped(picked.shape()), Tensor::Scalar(0.0F)}});
  const int64_t largest = tree.Add("Max", {0});
  const int64_t shifted = tree.Add("Sub", {0, largest});
  const int64_t log = tree.Add("Log", {tree.Add("Sum", {tree.Add("Exp", {shifted})})});
  const int64_t gains = tree.Add("Sub", {tree.Add("Sub", {1, largest}), log});
  const int64_t label = tree.Add("Cast", {2}, DType::kInt32);
  const int64_t is_label =
      tree.Add("Equal", {tree.Add("_Column", {}, DType::kInt32), label}, DType::kBool);
  const int64_t labels = tree.Add("Cast", {is_label});
  FinishCrossEntropy(c, tree, tree.Add("Sub", {shifted, log}), labels, gains);
}

void CrossEntropyKernel(KernelContext& c) {
  if (HasNoLogits(c)) return;
  gpu::Tree tree({{c.input(0), c.input(1), Tensor::Scalar(0.0F)}});
  const int64_t logs = tree.Add("LogSoftmax", {0});
  FinishCrossEntropy(c, tree, logs, 1, tree.Add("Sum", {tree.Add("Mul", {logs, 1})}));
}

}  // namespace

constexpr GpuKernel kGpuSoftmax = {GpuKernel::Kind::kComputes, 0, SoftmaxKernel, TakesGpuFloats};
constexpr GpuKernel kGpuCrossEntropy = {GpuKernel::Kind::kComputes, 0, CrossEntropyKernel,
                                        TakesGpuFloats};
constexpr GpuKernel kGpuSparseCrossEntropy = {.kind = GpuKernel::Kind::kComputes,
                                              .run = SparseCrossEntropyKernel,
                                              .accepts = TakesGpuFloats,
                                              .checks_indices = true};

}  // namespace tensorloom
