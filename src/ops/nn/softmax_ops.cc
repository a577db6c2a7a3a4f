// Softmax and its logarithm, over the last axis.
#include "compute/softmax.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void SoftmaxShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "logits");
  c.SetOutput(0, c.input(0));
}

template <SoftmaxForm kForm>
void SoftmaxKernel(KernelContext& c) {
  const Tensor& logits = c.input(0);
  Tensor& output = c.AllocateOver(0, {0});
  if (output.empty()) return;
  const auto classes = static_cast<size_t>(logits.dim(-1));
  Dispatch(kFloats, logits.dtype(), [&]<class T>() {
    Softmax(kForm, logits.data<T>(), output.mutable_data<T>(), output.size() / classes, classes);
  });
}

}  // namespace

void RegisterSoftmaxOps(OpRegistry& registry) {
  registry.Add("Softmax")
      .SetShape(SoftmaxShape)
      .SetKernel(SoftmaxKernel<SoftmaxForm::kProbabilities>, Widen::kHalves);
  registry.Add("LogSoftmax")
      .SetShape(SoftmaxShape)
      .SetKernel(SoftmaxKernel<SoftmaxForm::kLogarithms>, Widen::kHalves);
}

}  // namespace tensorloom
