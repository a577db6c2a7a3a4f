// Softmax and its logarithm over the last axis, and the cross-entropy of a softmax.
#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "base/edition.h"
#include "compute/softmax.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/softmax_gpu.h"
#include "ops/nn/tensor_math.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void SoftmaxShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "logits");
  c.SetOutput(0, c.input(0));
}

void WriteSoftmax(SoftmaxForm form, const Tensor& logits, Tensor& output) {
  if (output.empty()) return;
  const auto classes = static_cast<size_t>(logits.dim(-1));
  Dispatch(kFloats, logits.dtype(), [&]<class T>() {
    Softmax(form, logits.data<T>(), output.mutable_data<T>(), output.size() / classes, classes);
  });
}

template <SoftmaxForm kForm>
void SoftmaxKernel(KernelContext& c) {
  WriteSoftmax(kForm, c.input(0), c.AllocateOver(0, {0}));
}

Value SumOverClasses(const Value& value) { return ReduceSum(value, IntScalar(-1), true); }

Value BackThroughSoftmax(const Value& gradient, const Value& probabilities) {
  return (gradient - SumOverClasses(gradient * probabilities)) * probabilities;
}

void SoftmaxGradient(GradientContext& c) { c.Set(0, BackThroughSoftmax(c.upstream(), c.output())); }

void LogSoftmaxGradient(GradientContext& c) {
  c.Set(0, c.upstream() - SumOverClasses(c.upstream()) * Emit("Exp", {c.output()}));
}

void CrossEntropyShape(ShapeContext& c) {
  const Shape shape =
      BroadcastShapes(c.input(0), c.input(1)).WithRank(2, "The logits and labels, once broadcast,");
  c.SetOutput(0, {shape.dim(0)});
  c.SetOutput(1, shape);
}

// Output 1 is the gradient of the loss with respect to the logits: the softmax less the labels.
void CrossEntropyKernel(KernelContext& c) {
  const Tensor labels = Broadcasted(c.input(1), c.output_shape(1));
  const Tensor logits = Broadcasted(c.input(0), c.output_shape(1));
  Tensor& losses = c.AllocateZeros(0);
  Tensor& backprop = c.Allocate(1);
  if (backprop.empty()) return;
  WriteSoftmax(SoftmaxForm::kLogarithms, logits, backprop);
  const size_t classes = backprop.size() / losses.size();
  Dispatch(kFloats, logits.dtype(), [&]<class T>() {
    const T* label = labels.data<T>();
    const T* logarithm = backprop.data<T>();
    for (T& loss : losses.mutable_values<T>()) {
      double sum = 0;
      for (size_t i = 0; i < classes; ++i) sum -= *label++ * *logarithm++;
      loss = static_cast<T>(sum);
    }
  });
  ApplyInPlace("Exp", backprop);
  ApplyInPlace("Sub", backprop, labels);
}

void SparseCrossEntropyShape(ShapeContext& c) {
  const Shape logits = c.InputWithRank(0, 2);
  const int64_t rows = MergeDims(logits.dim(0), c.InputWithRank(1, 1).dim(0),
                                 "The number of rows of logits and the number of labels");
  TL_REQUIRE(logits.dim(1) != 0, "There must be at least one class, but the logits are ", logits);
  c.SetOutput(0, {rows});
  c.SetOutput(1, logits.WithDim(0, rows));
}

void SparseCrossEntropyKernel(KernelContext& c) {
  const Dims labels = c.input(1).ToInts();
  const int64_t classes = c.input(0).dim(1);
  for (size_t i = 0; i < labels.size(); ++i) {
    TL_REQUIRE(InRange(labels[i], classes), "labels[", i, "] = ", labels[i], " is not in [0, ",
               classes, ")");
  }
  Tensor& losses = c.Allocate(0);
  Tensor& backprop = c.AllocateOver(1, {0});
  WriteSoftmax(SoftmaxForm::kLogarithms, c.input(0), backprop);
  Dispatch(kFloats, losses.dtype(), [&]<class T>() {
    T* loss = losses.mutable_data<T>();
    T* rows = backprop.mutable_data<T>();
    for (size_t i = 0; i < labels.size(); ++i) loss[i] = 0 - rows[i * classes + labels[i]];
    ApplyInPlace("Exp", backprop);
    for (size_t i = 0; i < labels.size(); ++i) rows[i * classes + labels[i]] -= 1;
  });
}

// Serves the sparse op too, whose labels have no gradient.
void CrossEntropyGradient(GradientContext& c) {
  const Value& logits = c.input(0);
  const Value& labels = c.input(1);
  const bool is_sparse = IsInteger(labels.dtype());
  const Value weights = Emit("ExpandDims", {c.upstream(0), IntScalar(-1)});
  if (c.needs(0)) {
    Value gradient = weights * c.output(1);
    if (c.raw_upstream(1)) {
      gradient = gradient + BackThroughSoftmax(c.upstream(1), Emit("Softmax", {logits}));
    }
    c.Set(0, is_sparse ? gradient : Unbroadcast(gradient, logits));
  }
  if (c.needs(1) && !is_sparse) {
    const Value all_logits = Emit("BroadcastTo", {logits, ShapeOf(c.output(1))});
    c.Set(1, Unbroadcast(-weights * Emit("LogSoftmax", {all_logits}), labels));
  }
}

}  // namespace

void RegisterSoftmaxOps(OpRegistry& registry) {
  registry.Add("Softmax")
      .SetShape(SoftmaxShape)
      .SetKernel(SoftmaxKernel<SoftmaxForm::kProbabilities>, Widen::kHalves)
      .SetGradient(SoftmaxGradient)
      .SetGpu(kGpuSoftmax);
  registry.Add("LogSoftmax")
      .SetShape(SoftmaxShape)
      .SetKernel(SoftmaxKernel<SoftmaxForm::kLogarithms>, Widen::kHalves)
      .SetGradient(LogSoftmaxGradient)
      .SetGpu(kGpuSoftmax);
  if (kLite) return;
  registry.Add("SoftmaxCrossEntropyWithLogits")
      .SetShape(CrossEntropyShape)
      .SetKernel(CrossEntropyKernel, Widen::kHalves)
      .SetGradient(CrossEntropyGradient)
      .SetGpu(kGpuCrossEntropy);
  registry.Add("SparseSoftmaxCrossEntropyWithLogits")
      .SetShape(SparseCrossEntropyShape)
      .SetKernel(SparseCrossEntropyKernel, Widen::kHalves)
      .SetGradient(CrossEntropyGradient)
      .SetGpu(kGpuSparseCrossEntropy);
}

}  // namespace tensorloom
