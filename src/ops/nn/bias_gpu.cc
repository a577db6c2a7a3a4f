#include "ops/nn/bias_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

int ChannelAxis(const KernelContext& c) {
  return c.attrs().GetStringOr("data_format", "NHWC") == "NCHW" ? 1 : c.input(0).rank() - 1;
}

void BiasAddKernel(KernelContext& c) {
  const Tensor& value = c.input(0);
  c.SetOutput(0, gpu::Map("AddV2", {value, AlongAxis(c.input(1), ChannelAxis(c), value.rank())}));
}

void BiasAddGradKernel(KernelContext& c) {
  const AxisSet others = AxisSet().set().reset(ChannelAxis(c));
  c.SetOutput(0, gpu::Reduce("Sum", c.input(0), others, c.output_shape(0)));
}

}  // namespace

constexpr GpuKernel kGpuBiasAdd = {GpuKernel::Kind::kComputes, 0, BiasAddKernel, CanAddOnGpu};
constexpr GpuKernel kGpuBiasAddGrad = {GpuKernel::Kind::kComputes, 0, BiasAddGradKernel,
                                       TakesGpuFloats};

}  // namespace tensorloom
