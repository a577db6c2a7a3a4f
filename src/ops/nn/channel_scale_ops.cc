// The ops that the planner puts in place of per-channel arithmetic after a product. Whether that
// can move into the weights depends on the values, which variables change, so a kernel decides.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/channel_scale_gpu.h"
#include "ops/nn/tensor_math.h"
#include "tensor/weight_store.h"

namespace tensorloom {
namespace {

// Folding rounds each sum before a term cancels it, which costs as many digits as the term is
// larger than the result. This much keeps the error under 1e-5.
constexpr double kMaxCancellation = 64;
// Large weights must not excuse a term so large that its sum has few digits after the point.
constexpr double kMaxReach = 16;
// Scaled products must not overflow where their sum would not have.
constexpr double kMaxScale = 1 << 20;

// The weights' shape, with 1 for the axes that do not number channels.
Shape ScaleShape(const Attrs& attrs, const Shape& weights) {
  const int64_t first = attrs.GetInt("first_axis");
  const int64_t count = attrs.GetInt("num_axes");
  TL_REQUIRE(first >= 0 && count > 0 && count <= weights.rank() && first <= weights.rank() - count,
             "The weights of shape ", weights, " lack the channels' axes");
  Dims dims(weights.rank(), 1);
  std::copy_n(weights.dims().begin() + first, count, dims.begin() + first);
  return Shape(std::move(dims));
}

void FoldShape(ShapeContext& c) {
  c.SetOutput(0, c.input(0));
  TL_REQUIRE(std::ssize(c.attrs().GetStrings("ops")) == c.num_inputs() - 1,
             "ops must name an op for each operand");
  if (!c.input(0).is_known()) return;
  const int64_t channels = ScaleShape(c.attrs(), c.input(0)).num_elements();
  for (int i = 1; i < c.num_inputs(); ++i) {
    const int64_t size = c.input(i).num_elements();
    TL_REQUIRE(size == kUnknownDim || size == 1 || size == channels, "An operand of shape ",
               c.input(i), " does not suit ", channels, " channels");
  }
}

// Each operand as a factor and a term, of which one changes nothing, not even a zero's sign.
Tensor StagesOf(const KernelContext& c, int64_t channels) {
  const std::vector<std::string>& ops = c.attrs().GetStrings("ops");
  Tensor stages(DType::kFloat32, {std::ssize(ops), 2, channels});
  float* factors = stages.mutable_data<float>();
  for (int i = 0; i < std::ssize(ops); ++i, factors += 2 * channels) {
    const std::span<const float> operand = c.input(i + 1).values<float>();
    const bool multiplies = ops[i] == "Mul";
    const float sign = ops[i] == "Sub" ? -1 : 1;
    for (int64_t j = 0; j < channels; ++j) {
      const float value = operand[operand.size() > 1 ? j : 0];
      factors[j] = multiplies ? value : 1;
      factors[channels + j] = multiplies ? -0.0F : sign * value;
    }
  }
  return stages;
}

// Reduces a channel's stages to sum * scale + shift, and returns whether that keeps the digits.
// `reach` is how far a sum can go with inputs no larger than 1.
bool Combine(const Tensor& stages, size_t channel, double reach, float& scale, float& shift) {
  const auto channels = static_cast<size_t>(stages.dim(2));
  const float* values = stages.data<float>();
  double product = 1;
  double sum = 0;
  // Of the terms that something follows, as far as they have been scaled.
  double largest = 0;
  double latest = 0;
  for (size_t at = channel; at < stages.size(); at += 2 * channels) {
    const double factor = values[at];
    const double term = values[at + channels];
    product *= factor;
    if (!(std::abs(product) <= kMaxScale)) return false;
    sum = sum * factor + term;
    largest = std::max(largest, latest) * std::abs(factor);
    latest = std::abs(term);
  }
  // A last factor of zero leaves the sum's sign, which zero weights would lose.
  if (values[stages.size() - 2 * channels + channel] == 0) return false;
  scale = static_cast<float>(product);
  shift = static_cast<float>(sum);
  return std::isfinite(shift) && reach * std::abs(product) <= FLT_MAX &&
         largest <=
             kMaxCancellation * std::min(1.0, std::min(reach, kMaxReach) * std::abs(product));
}

bool CombineAll(const Tensor& weights, const Tensor& stages, Tensor& scales, Tensor& shifts) {
  double total = 0;
  for (const float weight : weights.values<float>()) total += std::abs(weight);
  const double reach = total / static_cast<double>(scales.size());
  for (size_t i = 0; i < scales.size(); ++i) {
    if (!Combine(stages, i, reach, scales.mutable_data<float>()[i],
                 shifts.mutable_data<float>()[i]))
      return false;
  }
  return true;
}

void FoldKernel(KernelContext& c) {
  const Tensor& weights = c.input(0);
  Tensor scales(DType::kFloat32, ScaleShape(c.attrs(), weights.shape()));
  const auto channels = static_cast<int64_t>(scales.size());
  const Tensor stages = StagesOf(c, channels);
  Tensor shifts(DType::kFloat32, {channels});
  // A copy that could not be kept would be made again in every run.
  const bool folds = PreparedWeight::HasRoomFor(weights.size_in_bytes()) &&
                     CombineAll(weights, stages, scales, shifts);
  c.SetOutput(0, folds ? Apply("Mul", weights, scales) : weights);
  c.SetOutput(1, folds ? shifts : stages);
}

void ApplyShape(ShapeContext& c) {
  const Shape& stages = c.input(1);
  const int64_t channels = c.input(0).dim(-1);
  TL_REQUIRE(
      stages.IsCompatibleWith({channels}) || stages.IsCompatibleWith({kUnknownDim, 2, channels}),
      "Stages of shape ", stages, " do not suit a value of shape ", c.input(0));
  c.SetOutput(0, c.input(0));
}

void ApplyKernel(KernelContext& c) {
  const Tensor& stages = c.input(1);
  Tensor& value = c.AllocateFrom(0, 0);
  if (stages.rank() == 1) return ApplyInPlace("AddV2", value, stages);
  const auto channels = static_cast<size_t>(stages.dim(2));
  for (size_t start = 0; start < value.size(); start += channels) {
    float* row = value.mutable_data<float>() + start;
    for (size_t at = 0; at < stages.size(); at += 2 * channels) {
      const float* factors = stages.data<float>() + at;
      for (size_t j = 0; j < channels; ++j) row[j] = row[j] * factors[j] + factors[channels + j];
    }
  }
}

}  // namespace

void RegisterChannelScaleOps(OpRegistry& registry) {
  registry.Add("_FoldScales").SetShape(FoldShape).SetKernel(FoldKernel).SetGpu(kGpuFoldScales);
  registry.Add("_ApplyScales").SetShape(ApplyShape).SetKernel(ApplyKernel).SetGpu(kGpuApplyScales);
}

}  // namespace tensorloom
