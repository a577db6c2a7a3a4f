#include "ops/nn/convolution_gpu.h"

#include "gpu/convolution.h"
#include "ops/linalg/matmul_gpu.h"
#include "ops/nn/fusion.h"

namespace tensorloom {
namespace {

gpu::Convolution Describe(const KernelContext& c, const Shape& input, const Shape& filter,
                          const Shape& output) {
  // The sizes in an input may be any, and strides are computed from them.
  CheckedTensorSize(c.output_type(0), c.output_shape(0));
  return ConvolutionForGpu(ConvolutionGeometry(c.attrs()), FilterKindOf(c.op_name()), input, filter,
                           output);
}

void ConvolutionKernel(KernelContext& c) {
  const ImageFormat format(c.attrs());
  const Tensor& input = c.input(0);
  const Shape& shape = c.output_shape(0);
  const Shape images = WithOneBatch(input.shape(), input.rank() - format.rank() + 1);
  const FusedOps fused(c.attrs());
  c.SetOutput(
      0, Describe(c, images, c.input(1).shape(), shape)
             .Forward(input, c.input(1), shape, fused.ToGpuEpilogue(c, format.channel_axis())));
}

void BackpropInputKernel(KernelContext& c) {
  const Shape& input = c.output_shape(0);
  c.SetOutput(0, Describe(c, input, c.input(1).shape(), c.input(2).shape())
                     .BackToInput(c.input(1), c.input(2), input));
}

void BackpropFilterKernel(KernelContext& c) {
  const Shape& filter = c.output_shape(0);
  c.SetOutput(0, Describe(c, c.input(0).shape(), filter, c.input(2).shape())
                     .BackToFilter(c.input(0), c.input(2), filter));
}

}  // namespace

gpu::Convolution ConvolutionForGpu(const ConvolutionGeometry& geometry, FilterKind kind,
                                   const Shape& input, const Shape& filter, const Shape& output) {
  for (const Shape* shape : {&input, &filter, &output}) {
    if (shape->num_elements() == 0) return {};
  }
  return {geometry.WindowOf(input, filter), geometry.ChannelsOf(kind, input, filter),
          geometry.format.channel_axis() == 1};
}

constexpr GpuKernel kGpuConvolution = GpuMultiplies(ConvolutionKernel);
constexpr GpuKernel kGpuBackpropInput = GpuMultiplies(BackpropInputKernel, 1 << 0);
constexpr GpuKernel kGpuBackpropFilter = GpuMultiplies(BackpropFilterKernel, 1 << 1);

}  // namespace tensorloom
