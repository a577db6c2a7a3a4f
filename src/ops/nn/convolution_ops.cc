// Convolution of images and volumes, whether ordinary, grouped, depthwise or fused, and the ops
// that compute its gradients.
#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "base/edition.h"
#include "base/limits.h"
#include "compute/convolution_gradients.h"
#include "compute/plain_products.h"
#include "ops/nn/convolution_geometry.h"
#include "ops/nn/convolution_gpu.h"
#include "ops/nn/fusion.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

struct Convolution : ConvolutionGeometry {
  explicit Convolution(const Attrs& attrs) : ConvolutionGeometry(attrs), fused(attrs) {}

  FusedOps fused;
};

void ConvolutionShape(ShapeContext& c) {
  const auto& convolution = c.State<Convolution>();
  const int rank = convolution.format.rank();
  const Shape result = convolution.ResultShape(FilterKindOf(c.op_name()), c.InputWithRank(0, rank),
                                               c.InputWithRank(1, rank));
  convolution.fused.CheckOperands(c, result, convolution.format.channel_axis());
  c.SetOutput(0, result);
}

void ConvolutionKernel(KernelContext& c) {
  const auto& convolution = c.State<Convolution>();
  const int axis = convolution.format.channel_axis();
  const FusedOps::Split split = c.input(0).empty() || c.input(1).empty()
                                    ? FusedOps::Split()
                                    : convolution.fused.SplitForEpilogue(c, axis);
  Tensor result = convolution.Convolve(FilterKindOf(c.op_name()), c.input(0), c.input(1),
                                       c.output_shape(0), split.epilogue);
  convolution.fused.Finish(c, split, axis, result);
  c.SetOutput(0, std::move(result));
}

// The gradient ops take the input, the filter and the output's gradient, but in the place of the
// operand whose gradient they compute, only its sizes.
void CheckUpstream(ShapeContext& c, const Shape& input, const Shape& filter) {
  const Shape result =
      c.State<ConvolutionGeometry>().ResultShape(FilterKindOf(c.op_name()), input, filter);
  TL_REQUIRE(c.input(2).IsCompatibleWith(result), "out_backprop must have the shape ", result,
             " of a convolution of ", input, " with ", filter, ", but is ", c.input(2));
}

void BackpropInputShape(ShapeContext& c) {
  const ImageFormat& format = c.State<ConvolutionGeometry>().format;
  c.InputWithRank(0, 1);
  const Shape filter = c.InputWithRank(1, format.rank());
  const int64_t batch = c.InputWithRank(2, format.rank()).dim(0);
  Shape input = c.ShapeValue(0);
  if (input.rank() == 2 && c.op_name() == "Conv2DBackpropInput") {
    input = input.WithNewDim(0, batch).WithNewDim(format.channel_axis(), filter.dim(-2));
  }
  input = input.WithRank(format.rank(), "The shape in input_sizes");
  CheckUpstream(c, input, filter);
  c.SetOutput(0, input.dim(0) == kUnknownDim ? input.WithDim(0, batch) : input);
}

void BackpropFilterShape(ShapeContext& c) {
  const int rank = c.State<ConvolutionGeometry>().format.rank();
  c.InputWithRank(1, 1);
  const Shape filter = c.ShapeValue(1).WithRank(rank, "The shape in filter_sizes");
  CheckUpstream(c, c.InputWithRank(0, rank), filter);
  c.SetOutput(0, filter);
}

void BackpropInputKernel(KernelContext& c) {
  const Shape& input = c.output_shape(0);
  const Tensor& filter = c.input(1);
  if (input.num_elements() == 0 || filter.empty() || c.input(2).empty()) {
    c.AllocateZeros(0);
    return;
  }
  const auto& geometry = c.State<ConvolutionGeometry>();
  Tensor result(filter.dtype(), geometry.format.ToChannelsLast(input));
  const Tensor upstream = geometry.format.ToChannelsLast(c.input(2));
  const Window window = geometry.WindowOf(input, filter.shape());
  const ChannelGroups channels =
      geometry.ChannelsOf(FilterKindOf(c.op_name()), input, filter.shape());
  Dispatch(kFloats + Types<int32_t>(), filter.dtype(), [&]<class Element>() {
    using T = Wrapping<Element>;
    ConvolveBackToInput(window, channels, filter.data<T>(), upstream.data<T>(),
                        result.mutable_data<T>());
  });
  c.SetOutput(0, geometry.format.FromChannelsLast(result));
}

void BackpropFilterKernel(KernelContext& c) {
  const Shape& input = c.input(0).shape();
  const Shape& filter = c.output_shape(0);
  if (c.input(0).empty() || filter.num_elements() == 0 || c.input(2).empty()) {
    c.AllocateZeros(0);
    return;
  }
  const auto& geometry = c.State<ConvolutionGeometry>();
  Tensor& result = c.Allocate(0);
  const Tensor images = geometry.format.ToChannelsLast(c.input(0));
  const Tensor upstream = geometry.format.ToChannelsLast(c.input(2));
  const Window window = geometry.WindowOf(input, filter);
  const ChannelGroups channels = geometry.ChannelsOf(FilterKindOf(c.op_name()), input, filter);
  Dispatch(kFloats, result.dtype(), [&]<class T>() {
    ConvolveBackToFilter(window, channels, images.data<T>(), upstream.data<T>(),
                         result.mutable_data<T>());
  });
}

// A convolution and its two gradient ops are each other's gradients.
struct Family {
  const char* forward;
  const char* to_input;
  const char* to_filter;
};

constexpr Family kFamilies[] = {
    {"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"},
    {"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"},
    {"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
     "DepthwiseConv2dNativeBackpropFilter"},
};

Attrs WindowAttrs(const OpContext& c) {
  return c.attrs().Pick({"strides", "padding", "explicit_paddings", "data_format", "dilations"});
}

class FamilyEmitter {
 public:
  explicit FamilyEmitter(const GradientContext& c) : attrs_(WindowAttrs(c)) {
    while (!c.op_name().starts_with(family_->forward)) ++family_;
  }

  Value Forward(const Value& input, const Value& filter) const {
    return Emit(family_->forward, {input, filter}, attrs_);
  }
  Value ToInput(const Value& input, const Value& filter, const Value& upstream) const {
    return Emit(family_->to_input, {ShapeOf(input), filter, upstream}, attrs_);
  }
  Value ToFilter(const Value& input, const Value& filter, const Value& upstream) const {
    return Emit(family_->to_filter, {input, ShapeOf(filter), upstream}, attrs_);
  }

 private:
  Attrs attrs_;
  const Family* family_ = kFamilies;
};

void ConvolutionGradient(GradientContext& c) {
  const FamilyEmitter emit(c);
  if (c.needs(0)) c.Set(0, emit.ToInput(c.input(0), c.input(1), c.upstream()));
  if (c.needs(1)) c.Set(1, emit.ToFilter(c.input(0), c.input(1), c.upstream()));
}

void FusedConvolutionGradient(GradientContext& c) {
  const auto& format = c.State<Convolution>().format;
  FusedGradient(c, c.op_name() == "_FusedConv2D" ? "Conv2D" : "DepthwiseConv2dNative",
                WindowAttrs(c), format.rank() - 1 - format.channel_axis());
}

void BackpropInputGradient(GradientContext& c) {
  const FamilyEmitter emit(c);
  if (c.needs(1)) c.Set(1, emit.ToFilter(c.upstream(), c.input(1), c.input(2)));
  if (c.needs(2)) c.Set(2, emit.Forward(c.upstream(), c.input(1)));
}

void BackpropFilterGradient(GradientContext& c) {
  const FamilyEmitter emit(c);
  if (c.needs(0)) c.Set(0, emit.ToInput(c.input(0), c.upstream(), c.input(2)));
  if (c.needs(2)) c.Set(2, emit.Forward(c.input(0), c.upstream()));
}

// `Conv` has any number of batch dimensions, and says how many groups it has.
int BatchDims(const OpContext& c) { return static_cast<int>(c.attrs().GetInt("batch_dims")); }

void ConvShape(ShapeContext& c) {
  const auto& geometry = c.State<ConvolutionGeometry>();
  TL_REQUIRE(InRange(c.attrs().GetInt("batch_dims"), kMaxRank), "batch_dims must be in [0, ",
             kMaxRank, "), but is ", c.attrs().GetInt("batch_dims"));
  const Shape input = c.InputWithRank(0, geometry.format.rank() - 1 + BatchDims(c));
  const Shape filter = c.InputWithRank(1, geometry.format.rank());
  const Shape images = WithOneBatch(input, BatchDims(c));
  const int64_t groups = c.attrs().GetInt("groups");
  TL_REQUIRE(groups > 0, "groups must be positive, but is ", groups);
  MergeDims(images.dim(geometry.format.channel_axis()), MultiplyDims(groups, filter.dim(-2)),
            "The channels of the input and of all groups of the filter");
  const Shape result = geometry.ResultShape(FilterKind::kGrouped, images, filter);
  c.SetOutput(0, input.Slice(0, BatchDims(c)).Concat(result.Slice(1)));
}

void ConvKernel(KernelContext& c) {
  const Tensor images = c.input(0).Reshaped(WithOneBatch(c.input(0).shape(), BatchDims(c)));
  const Tensor result = c.State<ConvolutionGeometry>().Convolve(
      FilterKind::kGrouped, images, c.input(1), WithOneBatch(c.output_shape(0), BatchDims(c)));
  c.SetOutput(0, result.Reshaped(c.output_shape(0)));
}

}  // namespace

// `tensorloom/lite` gets these on demand.
void RegisterExtraConvolutionOps(OpRegistry& registry) {
  for (const Family& family : kFamilies) {
    registry.Add(family.to_input)
        .SetShape(BackpropInputShape)
        .SetKernel(BackpropInputKernel, Widen::kHalves)
        .SetGradient(BackpropInputGradient)
        .SetGpu(kGpuBackpropInput);
  }
}

void RegisterConvolutionOps(OpRegistry& registry) {
  for (const Family& family : kFamilies) {
    registry.Add(family.forward)
        .SetShape(ConvolutionShape)
        .SetKernel(ConvolutionKernel, Widen::kHalves)
        .SetGradient(ConvolutionGradient)
        .SetGpu(kGpuConvolution);
    if (kLite) continue;
    registry.Add(family.to_filter)
        .SetShape(BackpropFilterShape)
        .SetKernel(BackpropFilterKernel, Widen::kHalves)
        .SetGradient(BackpropFilterGradient)
        .SetGpu(kGpuBackpropFilter);
  }
  for (const char* name :
       {"_FusedConv2D", "_FusedDepthwiseConv2dNative", "FusedDepthwiseConv2dNative"}) {
    registry.Add(name)
        .SetShape(ConvolutionShape)
        .SetKernel(ConvolutionKernel, Widen::kHalves)
        .SetGradient(FusedConvolutionGradient)
        .SetGpu(kGpuConvolution);
  }
  registry.Add("Conv")
      .SetShape(ConvShape)
      .SetKernel(ConvKernel, Widen::kHalves)
      .SetGpu(kGpuConvolution);
  if (!kLite) RegisterExtraConvolutionOps(registry);
}

}  // namespace tensorloom
