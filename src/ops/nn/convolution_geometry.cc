// Checks a convolution's shapes, and hands its tensors to the loops.
#include "ops/nn/convolution_geometry.h"

#include "compute/plain_products.h"
#include "compute/winograd.h"
#include "ops/linalg/packed_weights.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

Dims TapsOf(const Shape& filter) { return filter.Slice(0, -2).dims(); }

void CheckGroups(int64_t inputs, const Shape& filter) {
  const int64_t group_inputs = filter.dim(-2);
  const int64_t outputs = filter.dim(-1);
  TL_REQUIRE(group_inputs != 0, "The filter ", filter, " must have at least one input channel");
  if (inputs <= 0 || group_inputs == kUnknownDim) return;
  TL_REQUIRE(inputs % group_inputs == 0, "The input's ", inputs,
             " channels are not a multiple of the ", group_inputs, " that the filter ", filter,
             " takes");
  const int64_t groups = inputs / group_inputs;
  TL_REQUIRE(outputs == kUnknownDim || outputs % groups == 0, "The filter's ", outputs,
             " output channels do not divide into ", groups, " groups");
}

}  // namespace

void ConvolveFloats(Window window, ChannelGroups channels, const Tensor& input,
                    const Tensor& filter, const Epilogue& epilogue, Tensor& output) {
  LengthenRows(window, channels);
  if (const std::optional<WinogradPlan> plan = WinogradPlan::Choose(window, channels);
      plan && SuitsWinograd(window, channels.inputs(), input.data<float>())) {
    if (const Tensor transformed = TransformedFilter(filter, plan->form)) {
      return ConvolveWinograd(*plan, window, input.data<float>(), transformed,
                              {output.mutable_data<float>(), channels.outputs(), epilogue});
    }
  }
  const float* weights = filter.data<float>();
  const Ref<PackedWeights> packed =
      ConvolutionPacksFilter(window, channels)
          ? PackedIfReused(filter, channels.FilterMatrix(weights, window.Taps()), channels.groups)
          : Ref<PackedWeights>();
  Convolve(window, channels, input.data<float>(), weights, packed ? &packed->groups : nullptr,
           epilogue, output.mutable_data<float>());
}

FilterKind FilterKindOf(std::string_view op) {
  return op.find("Depthwise") == op.npos ? FilterKind::kGrouped : FilterKind::kDepthwise;
}

Shape WithOneBatch(const Shape& shape, int batch_dims) {
  return shape.Slice(batch_dims).WithNewDim(0, shape.Slice(0, batch_dims).num_elements());
}

ConvolutionGeometry::ConvolutionGeometry(const Attrs& attrs)
    : WindowGeometry(attrs, attrs.GetInts("strides")) {
  const Dims& all = attrs.GetInts("strides");
  TL_REQUIRE(all[format.channel_axis()] == 1, "strides must be 1 for the channels, but is ", all);
  const std::string_view layout = attrs.GetStringOr("filter_format", "HWIO");
  if (layout != "HWIO")
    Fail(Code::kUnimplemented, "The filter_format ", layout, " is not supported");
}

Shape ConvolutionGeometry::ResultShape(FilterKind kind, const Shape& input,
                                       const Shape& filter) const {
  const int64_t inputs = input.dim(format.channel_axis());
  const Dims taps = TapsOf(filter);
  if (kind == FilterKind::kDepthwise) {
    const int64_t channels =
        MergeDims(inputs, filter.dim(-2), "The channels of the input and the filter");
    return OutputShape(input, taps, MultiplyDims(channels, filter.dim(-1)));
  }
  CheckGroups(inputs, filter);
  for (const int64_t size : taps) {
    TL_REQUIRE(size != 0, "The filter ", filter, " has an empty window");
  }
  return OutputShape(input, taps, filter.dim(-1));
}

Window ConvolutionGeometry::WindowOf(const Shape& input, const Shape& filter) const {
  return Resolve(input, TapsOf(filter));
}

ChannelGroups ConvolutionGeometry::ChannelsOf(FilterKind kind, const Shape& input,
                                              const Shape& filter) const {
  const auto inputs = static_cast<size_t>(filter.dim(-2));
  const auto outputs = static_cast<size_t>(filter.dim(-1));
  if (kind == FilterKind::kDepthwise) return {inputs, 1, outputs};
  const size_t groups = static_cast<size_t>(input.dim(format.channel_axis())) / inputs;
  return {groups, inputs, outputs / groups};
}

Tensor ConvolutionGeometry::Convolve(FilterKind kind, const Tensor& input, const Tensor& filter,
                                     const Shape& result, const Epilogue& epilogue) const {
  if (input.empty() || filter.empty() || result.num_elements() == 0) {
    return Tensor::Zeros(input.dtype(), result);
  }
  const Window window = WindowOf(input.shape(), filter.shape());
  const ChannelGroups channels = ChannelsOf(kind, input.shape(), filter.shape());
  const Tensor images = format.ToChannelsLast(input);
  Tensor output(input.dtype(), format.ToChannelsLast(result));
  Dispatch(kFloats + Types<int32_t>(), input.dtype(), [&]<class Element>() {
    using T = Wrapping<Element>;
    if constexpr (std::is_same_v<T, float>) {
      ConvolveFloats(window, channels, images, filter, epilogue, output);
    } else {
      PlainConvolve(window, channels, images.data<T>(), filter.data<T>(), output.mutable_data<T>());
    }
  });
  return format.FromChannelsLast(output);
}

}  // namespace tensorloom
