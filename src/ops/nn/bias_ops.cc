// Adds a vector along the channel axis, and sums a gradient back onto it.
#include "autodiff/gradient.h"
#include "base/edition.h"
#include "compute/reduce.h"
#include "ops/math/elementwise.h"
#include "ops/nn/bias_gpu.h"

namespace tensorloom {
namespace {

// Negative when it is the last.
int ChannelAxis(const OpContext& c) {
  return c.attrs().GetStringOr("data_format", "NHWC") == "NCHW" ? 1 : -1;
}

void BiasAddShape(ShapeContext& c) {
  const Shape& value = c.input(0);
  value.RequireRankAtLeast(2, "value");
  const int axis = ChannelAxis(c);
  const int64_t channels = MergeDims(c.InputWithRank(1, 1).dim(0), value.dim(axis),
                                     "the number of biases and the number of channels");
  c.SetOutput(0, value.WithDim(axis, channels));
}

void BiasAddKernel(KernelContext& c) {
  const Tensor& value = c.input(0);
  Dims dims = c.input(1).shape().dims();
  if (ChannelAxis(c) == 1) dims.resize(value.rank() - 1, 1);
  const Tensor bias = c.input(1).Reshaped(Shape(std::move(dims)));
  RunRows(c, GetRow("AddV2", value.dtype()), {&value, &bias});
}

void BiasAddGradShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(2, "out_backprop");
  c.SetOutput(0, {c.input(0).dim(ChannelAxis(c))});
}

void BiasAddGradKernel(KernelContext& c) {
  const Tensor& gradient = c.input(0);
  AxisSet axes;
  axes.set().reset(NormalizeAxis(ChannelAxis(c), gradient.rank()));
  c.SetOutput(0, Reduce(Reduction::kSum, gradient, axes, c.output_shape(0)));
}

void BiasAddGradient(GradientContext& c) {
  if (c.needs(0)) c.Set(0, c.upstream());
  if (c.needs(1)) c.Set(1, Emit("BiasAddGrad", {c.upstream()}, c.attrs().Pick({"data_format"})));
}

void BiasAddGradGradient(GradientContext& c) {
  c.Set(0, Emit("BiasAdd", {ZerosLike(c.input(0)), c.upstream()}, c.attrs().Pick({"data_format"})));
}

}  // namespace

void RegisterBiasOps(OpRegistry& registry) {
  const auto add = [&](const char* name) -> OpEntry& {
    return registry.Add(name)
        .SetShape(BiasAddShape)
        .SetKernel(BiasAddKernel, Widen::kAll)
        .SetGradient(BiasAddGradient);
  };
  add("BiasAdd").SetGpu(kGpuBiasAdd);
  add("BiasAddV1").SetGpu(kGpuBiasAdd);
  if (kLite) return;
  registry.Add("BiasAddGrad")
      .SetShape(BiasAddGradShape)
      .SetKernel(BiasAddGradKernel, Widen::kAll)
      .SetGradient(BiasAddGradGradient)
      .SetGpu(kGpuBiasAddGrad);
}

}  // namespace tensorloom
