// Products and convolutions with 8-bit weights: of 8-bit inputs, and of floats that are quantized
// as they come. Inputs 0 and 1 are the input and the weights, and the last is the bias.
#include "compute/int8/convert.h"
#include "compute/int8/product.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/convolution_geometry.h"
#include "ops/quantized/packed_level_weights.h"
#include "ops/quantized/quantization.h"

namespace tensorloom {
namespace {

// What a product and a convolution have in common: rows of `depth` levels, in groups.
class ProductLayout {
 public:
  explicit ProductLayout(const Attrs& attrs)
      : is_depthwise_(attrs.GetBoolOr("depthwise", false)),
        is_depth_first_(attrs.GetBoolOr("depth_first", false)) {
    if (attrs.Has("strides")) geometry_.emplace(attrs);
  }

  bool is_convolution() const { return geometry_.has_value(); }
  bool is_depthwise() const { return is_depthwise_; }

  Shape ResultShape(const ShapeContext& c) const {
    const Shape result = geometry_ ? ConvolvedShape(c) : MultipliedShape(c);
    TL_REQUIRE(c.input(1).num_elements() != 0, "The weights ", c.input(1), " must not be empty");
    MergeDims(c.InputWithRank(c.num_inputs() - 1, 1).dim(0), result.dim(-1),
              "The sizes of the bias and of the outputs");
    return result;
  }

  Window WindowOf(const KernelContext& c) const {
    const Tensor& weights = c.input(1);
    return geometry_->Resolve(c.input(0).shape(), {weights.dim(1), weights.dim(2)});
  }

  // Calls multiply(rows, weights, first column) for each group. `input` is shaped like input 0, but
  // has only so many of its `images` if this is a convolution.
  template <class Multiply>
  void ForEachGroup(const KernelContext& c, const uint8_t* input, size_t images,
                    const Levels& levels, const Levels& weight_levels, Multiply multiply) const {
    const Tensor& weights = c.input(1);
    const auto outputs = static_cast<size_t>(c.output_shape(0).dim(-1));
    const auto inputs = static_cast<size_t>(c.input(0).dim(-1));
    const size_t depth = weights.size() / outputs;
    LevelRows rows = LevelRows::Dense(input, c.input(0).size() / inputs, inputs, levels);
    size_t groups = 1;
    Window window;
    if (geometry_) {
      window = WindowOf(c);
      window.batch = images;
      rows = LevelRows::Dense(input, window.InputPixels(), inputs, levels);
      rows.rows = window.OutputPixels();
      rows.channels = static_cast<size_t>(weights.dim(3));
      rows.pixel_stride = inputs;
      groups = inputs / rows.channels;
      if (groups > 1 || !window.IsPointwise()) rows.window = &window;
    }
    const auto matrix =
        MatrixView<uint8_t>::Dense(weights.data<uint8_t>(), depth, outputs, !is_depth_first_);
    const Ref<PackedLevelWeights> packed = PackLevelWeights(weights, matrix, weight_levels, groups);
    for (size_t group = 0; group < groups; ++group, rows.data += rows.channels) {
      multiply(rows, packed->groups[group], group * (outputs / groups));
    }
  }

 private:
  Shape MultipliedShape(const ShapeContext& c) const {
    const Shape weights = c.InputWithRank(1, 2);
    c.input(0).RequireRankAtLeast(1, "The input");
    MergeDims(c.input(0).dim(-1), weights.dim(is_depth_first_ ? 0 : 1),
              "The depths of the input and the weights");
    return c.input(0).WithDim(-1, weights.dim(is_depth_first_ ? 1 : 0));
  }

  Shape ConvolvedShape(const ShapeContext& c) const {
    const Shape input = c.InputWithRank(0, 4), weights = c.InputWithRank(1, 4);
    TL_REQUIRE(input.dim(3) != 0, "The input ", input, " must have channels");
    if (is_depthwise_) MergeDims(weights.dim(0), 1, "The first size of depthwise weights and 1");
    const Shape filter = {weights.dim(1), weights.dim(2), is_depthwise_ ? 1 : weights.dim(3),
                          weights.dim(is_depthwise_ ? 3 : 0)};
    return geometry_->ResultShape(FilterKind::kGrouped, input, filter);
  }

  std::optional<ConvolutionGeometry> geometry_;
  bool is_depthwise_;
  bool is_depth_first_;
};

void RequireScaleCount(int64_t count, const Shape& result) {
  if (count != 1) MergeDims(count, result.dim(-1), "The numbers of weight scales and of outputs");
}

// The scales as they are if there is one for each output, or else the only one, repeated.
const float* OneForEach(std::span<const float> scales, size_t outputs,
                        std::vector<float>& repeated) {
  if (scales.size() == outputs) return scales.data();
  repeated.assign(outputs, scales[0]);
  return repeated.data();
}

struct LevelProduct : ProductLayout {
  explicit LevelProduct(const Attrs& attrs)
      : ProductLayout(attrs),
        input(attrs, "input"),
        output(attrs, "output"),
        weights(
            LevelsOf(attrs.GetType("T"), attrs.GetInt("weight_zero_point"), "weight_zero_point")),
        scales(attrs.GetFloats("weight_scales")) {
    for (float& scale : scales) {
      // A channel that was pruned away may have a scale of 0.
      if (scale != 0) scale = input.scale * CheckedScale(scale, "weight_scales") / output.scale;
    }
  }

  Quantization input;
  Quantization output;
  Levels weights;
  std::vector<float> scales;
};

void LevelProductShape(ShapeContext& c) {
  const auto& product = c.State<LevelProduct>();
  const Shape result = product.ResultShape(c);
  RequireScaleCount(static_cast<int64_t>(product.scales.size()), result);
  c.SetOutput(0, result);
}

void LevelProductKernel(KernelContext& c) {
  Tensor& result = c.Allocate(0);
  if (result.empty()) return;
  const auto& product = c.State<LevelProduct>();
  const Tensor& input = c.input(0);
  const auto outputs = static_cast<size_t>(result.dim(-1));
  std::vector<float> repeated;
  const float* scales = OneForEach(product.scales, outputs, repeated);
  const int32_t* bias = c.input(2).data<int32_t>();
  uint8_t* to = result.mutable_data<uint8_t>();
  if (product.is_depthwise()) {
    const Ref<PackedLevelWeights> packed = PackDepthwiseWeights(c.input(1), product.weights);
    return ConvolveLevelsDepthwise(product.WindowOf(c), input.data<uint8_t>(), product.input.levels,
                                   outputs / static_cast<size_t>(input.dim(3)), *packed->depthwise,
                                   {bias, scales, product.output.levels}, to);
  }
  product.ForEachGroup(
      c, input.data<uint8_t>(), static_cast<size_t>(input.dim(0)), product.input.levels,
      product.weights, [&](const LevelRows& rows, const PackedLevels& weights, size_t column) {
        MultiplyToLevels(rows, weights, {bias + column, scales + column, product.output.levels},
                         to + column, outputs);
      });
}

struct DynamicProduct : ProductLayout {
  explicit DynamicProduct(const Attrs& attrs)
      : ProductLayout(attrs),
        rule{attrs.GetString("range") == "Symmetric",
             attrs.Has("epsilon") ? attrs.GetFloat("epsilon") : 0} {
    TL_REQUIRE(rule.epsilon >= 0, "epsilon must not be negative, but is ", rule.epsilon);
    const std::string& name = attrs.GetString("activation");
    if (name != "None") activation = name == "Relu" ? Activation::kRelu : Activation::kRelu6;
  }

  RangeRule rule;
  Activation activation = Activation::kNone;
};

void DynamicProductShape(ShapeContext& c) {
  const Shape result = c.State<DynamicProduct>().ResultShape(c);
  RequireScaleCount(c.input(2).num_elements(), result);
  c.SetOutput(0, result);
}

void DynamicProductKernel(KernelContext& c) {
  Tensor& result = c.Allocate(0);
  if (result.empty()) return;
  const auto& product = c.State<DynamicProduct>();
  const Tensor& input = c.input(0);
  const bool by_image = product.is_convolution();
  const auto count =
      static_cast<size_t>(by_image ? input.dim(0) : input.shape().Slice(0, -1).num_elements());
  const size_t length = input.size() / count;
  Tensor quantized(DType::kInt8, input.shape());
  Tensor range_memory(DType::kInt64, {static_cast<int64_t>(count)});
  auto* ranges = range_memory.mutable_data<RowRange>();
  uint8_t* levels = quantized.mutable_data<uint8_t>();
  QuantizeRows(input.data<float>(), count, length, product.rule, levels, ranges);

  const auto outputs = static_cast<size_t>(result.dim(-1));
  std::vector<float> repeated;
  const float* scales = OneForEach(c.input(2).values<float>(), outputs, repeated);
  const ResultMatrix all = {result.mutable_data<float>(),
                            outputs,
                            {.bias = c.input(3).data<float>(), .activation = product.activation}};
  // An image is padded with its own zero point.
  for (size_t i = 0; i < (by_image ? count : 1); ++i) {
    product.ForEachGroup(c, levels + i * length, 1, {.zero_point = ranges[i].zero_point}, {},
                         [&](const LevelRows& rows, const PackedLevels& weights, size_t column) {
                           MultiplyToFloats(rows, weights,
                                            {ranges + i, by_image ? 0U : 1U, scales + column},
                                            all.From(i * rows.rows, column));
                         });
  }
}

}  // namespace

void RegisterLevelProductOps(OpRegistry& registry) {
  for (const char* name : {"_Int8MatMul", "_Int8Conv2D"}) {
    registry.Add(name).SetShape(LevelProductShape).SetKernel(LevelProductKernel);
  }
  for (const char* name : {"_DynamicRangeMatMul", "_DynamicRangeConv2D"}) {
    registry.Add(name).SetShape(DynamicProductShape).SetKernel(DynamicProductKernel);
  }
}

}  // namespace tensorloom
