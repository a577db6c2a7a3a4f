#include "ops/nn/batch_norm_gpu.h"

#include <cmath>

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "gpu/rows.h"
#include "ops/math/elementwise_gpu.h"
#include "ops/nn/batch_norm_attrs.h"

namespace tensorloom {
namespace {

// Images as [outer, channels, inner].
struct Channels {
  Channels(const Tensor& images, const BatchNorm& norm) {
    const int axis = norm.format.channel_axis();
    count = images.dim(axis);
    outer = images.shape().Slice(0, axis).num_elements();
    inner = images.shape().Slice(axis + 1).num_elements();
    shape = {outer, count, inner};
  }

  // The op's inputs, of which the first `num_images` are images, and then some numbers.
  gpu::Tree OperandsOf(const KernelContext& c, int num_images,
                       std::initializer_list<float> numbers) const {
    gpu::Tree tree;
    for (int i = 0; i < 5; ++i) {
      const Tensor& input = c.input(i);
      tree.operands.push_back(i < num_images ? input.Reshaped(shape) : AlongAxis(input, 1, 3));
    }
    for (const float number : numbers) tree.operands.push_back(Tensor::Scalar(number));
    return tree;
  }

  Tensor Reduce(std::string_view op, const gpu::Tree& tree) const {
    return gpu::Reduce(op, tree, shape, 0b101, DType::kFloat32, {count, 1});
  }

  float pixels() const { return static_cast<float>(outer * inner); }

  int64_t outer;
  int64_t count;
  int64_t inner;
  Shape shape;
};

Tensor Blend(const Tensor& running, const Tensor& batch, float factor) {
  if (factor == 1) return batch;
  gpu::Tree tree({{running, Tensor::Scalar(1 - factor), batch, Tensor::Scalar(factor)}});
  const int64_t kept = tree.Add("Mul", {0, 1});
  tree.Add("AddV2", {kept, tree.Add("Mul", {2, 3})});
  return tree.Run(batch.shape());
}

void NormalizeNothing(KernelContext& c, bool is_training) {
  const Tensor unknown = gpu::Map("Mul", {c.input(1), Tensor::Scalar(NAN)});
  c.Allocate(0);
  for (int i = 1; i < 5; ++i) c.SetOutput(i, i < 3 || is_training ? unknown : c.input(i));
  if (c.num_outputs() > 5) c.AllocateZeros(5);
}

// The dispatch that writes the images also writes the statistics, so all of those are one tensor.
void BatchNormKernel(KernelContext& c) {
  const auto& norm = c.State<BatchNorm>();
  if (c.input(0).empty()) return NormalizeNothing(c, norm.is_training);
  const Channels channels(c.input(0), norm);
  const float correction = channels.pixels() / std::max(channels.pixels() - 1, 1.0F);
  enum : uint8_t { kX, kScale, kOffset, kMean, kVariance, kEpsilon, kCorrection, kZero };
  gpu::Tree tree = channels.OperandsOf(c, 1, {norm.epsilon, norm.is_training ? correction : 1, 0});
  int64_t mean = kMean;
  int64_t variance = kVariance;
  // Keras 2 writes layer normalization so. A few long rows are better shared among workgroups.
  constexpr int64_t kLongestRow = 16384;
  if (norm.is_training && channels.outer == 1 && channels.inner <= kLongestRow) {
    tree.operands[kMean] = tree.operands[kVariance] = tree.operands[kZero];
    mean = tree.Add("Mean", {kX});
    variance = tree.Add("Mean", {tree.Add("SquaredDifference", {kX, mean})});
  } else if (norm.is_training) {
    gpu::Tree moments({&tree.operands[kX], 1});
    moments.operands.push_back(tree.operands[kMean] = channels.Reduce("Mean", moments));
    moments.Add("SquaredDifference", {0, 1});
    tree.operands[kVariance] = channels.Reduce("Mean", moments);
  }
  const int64_t unbiased = tree.Add("Mul", {variance, kCorrection});
  const int64_t inverse = tree.Add("Rsqrt", {tree.Add("AddV2", {variance, kEpsilon})});
  const int64_t factor = tree.Add("Mul", {inverse, kScale});
  const int64_t scaled = tree.Add("Mul", {tree.Add("Sub", {kX, mean}), factor});
  tree.Add("AddV2", {scaled, kOffset}, c.output_type(0));

  Tensor statistics = Tensor::OnDevice(DType::kFloat32, {4, channels.count});
  gpu::RowDispatch(tree, channels.shape, &c.Allocate(0),
                   {{mean, unbiased, variance, kZero}, &statistics, channels.count, channels.inner})
      .Run();
  const auto statistic = [&](int row, int output) {
    return statistics.View(static_cast<size_t>(row * channels.count), c.output_shape(output));
  };
  const float weight = norm.is_training ? norm.average_factor : 1;
  c.SetOutput(1, Blend(c.input(3), statistic(0, 1), weight));
  c.SetOutput(2, Blend(c.input(4), statistic(1, 2), weight));
  c.SetOutput(3, statistic(0, 3));
  c.SetOutput(4, statistic(2, 4));
  if (c.num_outputs() > 5) c.SetOutput(5, statistic(3, 5));
}

void BatchNormGradKernel(KernelContext& c) {
  const auto& norm = c.State<BatchNorm>();
  for (int i = c.input(0).empty() ? 0 : 3; i < c.num_outputs(); ++i) c.AllocateZeros(i);
  if (c.input(0).empty()) return;
  const Channels channels(c.input(0), norm);
  enum : uint8_t { kDy, kX, kScale, kMean, kVariance, kEpsilon, kShare, kDScale, kDOffset };
  gpu::Tree tree = channels.OperandsOf(c, 2, {norm.epsilon, -1 / channels.pixels(), 0, 0});
  const int64_t inverse = tree.Add("Rsqrt", {tree.Add("AddV2", {kVariance, kEpsilon})});
  const int64_t normal = tree.Add("Mul", {tree.Add("Sub", {kX, kMean}), inverse});

  gpu::Tree products = tree;
  products.Add("Mul", {kDy, normal});
  tree.operands[kDScale] = channels.Reduce("Sum", products);
  tree.operands[kDOffset] = channels.Reduce("Sum", gpu::Tree({&tree.operands[kDy], 1}));
  c.SetOutput(1, tree.operands[kDScale].Reshaped(c.output_shape(1)));
  c.SetOutput(2, tree.operands[kDOffset].Reshaped(c.output_shape(2)));

  int64_t gradient = kDy;
  if (norm.is_training) {
    // Takes from dy what the batch's own mean and variance absorb.
    const int64_t absorbed = tree.Add("AddV2", {tree.Add("Mul", {normal, kDScale}), kDOffset});
    gradient = tree.Add("AddV2", {kDy, tree.Add("Mul", {absorbed, kShare})});
  }
  tree.Add("Mul", {gradient, tree.Add("Mul", {inverse, kScale})}, c.output_type(0));
  c.SetOutput(0, tree.Run(channels.shape).Reshaped(c.output_shape(0)));
}

// The statistics may also be bfloat16.
bool CanNormalize(const BoundOp& bound) {
  return TakesGpuFloats(bound) && bound.input_types()[3] == DType::kFloat32;
}

}  // namespace

constexpr GpuKernel kGpuBatchNorm = {GpuKernel::Kind::kComputes, 0, BatchNormKernel, CanNormalize};
constexpr GpuKernel kGpuBatchNormGrad = {GpuKernel::Kind::kComputes, 0, BatchNormGradKernel,
                                         CanNormalize};

}  // namespace tensorloom
