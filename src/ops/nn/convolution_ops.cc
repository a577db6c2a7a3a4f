// Convolution of images and volumes: ordinary, grouped and depthwise.
#include "compute/convolution.h"
#include "compute/plain_products.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/linalg/packed_weights.h"
#include "ops/nn/window_geometry.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

struct ConvolutionGeometry : WindowGeometry {
  explicit ConvolutionGeometry(const Attrs& attrs)
      : WindowGeometry(attrs, attrs.GetInts("strides")) {
    const Dims& all = attrs.GetInts("strides");
    TL_REQUIRE(all[format.channel_axis()] == 1, "strides must be 1 for the channels, but is ", all);
  }
};

// A filter is [spatial..., inputs, outputs], or if depthwise, [spatial..., channels, multiplier].
Dims TapsOf(const Shape& filter) { return filter.Slice(0, -2).dims(); }

void ConvolutionShape(ShapeContext& c) {
  const auto& geometry = c.State<ConvolutionGeometry>();
  const Shape input = c.InputWithRank(0, geometry.format.rank());
  const Shape filter = c.InputWithRank(1, geometry.format.rank());
  const int64_t inputs = input.dim(geometry.format.channel_axis());
  const int64_t group_inputs = filter.dim(-2);
  const int64_t outputs = filter.dim(-1);
  TL_REQUIRE(group_inputs != 0, "The filter ", filter, " must have at least one input channel");
  if (inputs > 0 && group_inputs != kUnknownDim) {
    TL_REQUIRE(inputs % group_inputs == 0, "The input's ", inputs,
               " channels are not a multiple of the ", group_inputs, " that the filter ", filter,
               " takes");
    const int64_t groups = inputs / group_inputs;
    TL_REQUIRE(outputs == kUnknownDim || outputs % groups == 0, "The filter's ", outputs,
               " output channels do not divide into ", groups, " groups");
  }
  const Dims taps = TapsOf(filter);
  for (const int64_t size : taps)
    TL_REQUIRE(size != 0, "The filter ", filter, " has an empty window");
  c.SetOutput(0, geometry.OutputShape(input, taps, outputs));
}

void DepthwiseShape(ShapeContext& c) {
  const auto& geometry = c.State<ConvolutionGeometry>();
  const Shape input = c.InputWithRank(0, geometry.format.rank());
  const Shape filter = c.InputWithRank(1, geometry.format.rank());
  const int64_t channels = MergeDims(input.dim(geometry.format.channel_axis()), filter.dim(-2),
                                     "The channels of the input and the filter");
  c.SetOutput(0,
              geometry.OutputShape(input, TapsOf(filter), MultiplyDims(channels, filter.dim(-1))));
}

void ConvolveFloats(const Window& window, const ChannelGroups& channels, const Tensor& input,
                    const Tensor& filter, Tensor& output) {
  const float* weights = filter.data<float>();
  const PackedGroups* packed =
      ConvolutionPacksFilter(window, channels)
          ? PackedIfReused(filter, channels.FilterMatrix(weights, window.Taps()), channels.groups)
          : nullptr;
  Convolve(window, channels, input.data<float>(), weights, packed, {},
           output.mutable_data<float>());
}

// A depthwise filter lies in memory as the filter of a convolution with one input to a group.
void ConvolveGroups(KernelContext& c, int64_t group_inputs) {
  const Tensor& filter = c.input(1);
  if (c.input(0).empty() || filter.empty() || c.output_shape(0).num_elements() == 0) {
    c.AllocateZeros(0);
    return;
  }
  const auto& geometry = c.State<ConvolutionGeometry>();
  const Window window = geometry.Resolve(c.input(0).shape(), TapsOf(filter.shape()));
  const Tensor input = geometry.format.ToChannelsLast(c.input(0));
  Tensor output(input.dtype(), geometry.format.ToChannelsLast(c.output_shape(0)));
  const int64_t groups = input.dim(-1) / group_inputs;
  const ChannelGroups channels = {static_cast<size_t>(groups), static_cast<size_t>(group_inputs),
                                  static_cast<size_t>(output.dim(-1) / groups)};
  Dispatch(kFloats + Types<int32_t>(), input.dtype(), [&]<class Element>() {
    using T = Wrapping<Element>;
    if constexpr (std::is_same_v<T, float>) {
      ConvolveFloats(window, channels, input, filter, output);
    } else {
      PlainConvolve(window, channels, input.data<T>(), filter.data<T>(), output.mutable_data<T>());
    }
  });
  c.SetOutput(0, geometry.format.FromChannelsLast(output));
}

void ConvolutionKernel(KernelContext& c) { ConvolveGroups(c, c.input(1).dim(-2)); }

void DepthwiseKernel(KernelContext& c) { ConvolveGroups(c, 1); }

}  // namespace

void RegisterConvolutionOps(OpRegistry& registry) {
  for (const char* name : {"Conv2D", "Conv3D"}) {
    registry.Add(name).SetShape(ConvolutionShape).SetKernel(ConvolutionKernel, Widen::kHalves);
  }
  registry.Add("DepthwiseConv2dNative")
      .SetShape(DepthwiseShape)
      .SetKernel(DepthwiseKernel, Widen::kHalves);
}

}  // namespace tensorloom
