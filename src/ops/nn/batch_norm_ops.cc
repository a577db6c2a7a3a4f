// Batch normalization, for training and for inference, and the ops that compute its gradient.
#include <cmath>

#include "autodiff/gradient.h"
#include "base/edition.h"
#include "compute/normalize.h"
#include "compute/reduce.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/batch_norm_attrs.h"
#include "ops/nn/batch_norm_gpu.h"
#include "ops/nn/tensor_math.h"

namespace tensorloom {
namespace {

// Merges `channels` with the lengths of the vectors in inputs [begin, end).
int64_t MergeChannels(ShapeContext& c, int64_t channels, int begin, int end) {
  for (int i = begin; i < end; ++i) {
    const Shape vector = c.InputWithRank(i, 1);
    TL_REQUIRE(vector.IsCompatibleWith({channels}), c.input_name(i),
               " must have a value for each of the ", channels, " channels, but has shape ",
               vector);
    if (channels == kUnknownDim) channels = vector.dim(0);
  }
  return channels;
}

void BatchNormShape(ShapeContext& c) {
  const auto& norm = c.State<BatchNorm>();
  const int axis = norm.format.channel_axis();
  const Shape x = c.InputWithRank(0, norm.format.rank());
  const bool reads_statistics = !norm.is_training || norm.average_factor != 1;
  const int64_t channels = MergeChannels(c, x.dim(axis), 1, reads_statistics ? 5 : 3);
  c.InputWithRank(3, 1);
  c.InputWithRank(4, 1);
  c.SetOutput(0, x.WithDim(axis, channels));
  for (int i = 1; i < c.num_outputs(); ++i) c.SetOutput(i, i < 5 ? Shape{channels} : Shape());
}

// These take tensors with the channels last.
Tensor SumByChannel(const Tensor& x) {
  AxisSet axes;
  axes.set().reset(x.rank() - 1);
  return Reduce(Reduction::kSum, x, axes, {x.dim(-1)});
}

double PixelsOf(const Tensor& x) {
  return x.empty() ? 0 : static_cast<double>(x.size()) / static_cast<double>(x.dim(-1));
}

Tensor InverseDeviation(const Tensor& variance, float epsilon) {
  return Apply("Rsqrt", Apply("AddV2", variance, epsilon));
}

void Normalize(const Tensor& x, const Tensor& center, const Tensor& factor, const Tensor& offset,
               Tensor& output) {
  if (x.empty()) return;
  NormalizeChannels(x.data<float>(), x.size() / factor.size(), factor.size(), center.data<float>(),
                    factor.data<float>(), offset.data<float>(), output.mutable_data<float>());
}

Tensor Blend(const Tensor& running, const Tensor& batch, float factor) {
  if (factor == 1) return batch;
  return Apply("AddV2", Apply("Mul", running, 1 - factor), Apply("Mul", batch, factor));
}

// Outputs 1 and 2 are the running mean and variance; 3 and 4 are those that were applied.
void BatchNormKernel(KernelContext& c) {
  const auto& norm = c.State<BatchNorm>();
  const bool is_channels_last = norm.format.channel_axis() != 1;
  Tensor y = is_channels_last ? c.AllocateOver(0, {0}) : Tensor();
  const Tensor x = norm.format.ToChannelsLast(c.input(0));
  if (!y) y = Tensor(x.dtype(), x.shape());
  Tensor mean = c.input(3);
  Tensor variance = c.input(4);
  if (norm.is_training) {
    const double pixels = PixelsOf(x);
    mean = Apply("RealDiv", SumByChannel(x), pixels);
    variance = Apply("RealDiv", SumByChannel(Apply("SquaredDifference", x, mean)), pixels);
    const Tensor unbiased = Apply("Mul", variance, pixels / std::max(pixels - 1, 1.0));
    c.SetOutput(1, Blend(c.input(3), mean, norm.average_factor));
    c.SetOutput(2, Blend(c.input(4), unbiased, norm.average_factor));
  } else {
    c.SetOutput(1, x.empty() ? Apply("Mul", mean, NAN) : mean);
    c.SetOutput(2, x.empty() ? Apply("Mul", variance, NAN) : variance);
  }
  Normalize(x, mean, Apply("Mul", InverseDeviation(variance, norm.epsilon), c.input(1)), c.input(2),
            y);
  c.SetOutput(0, norm.format.FromChannelsLast(y));
  c.SetOutput(3, mean);
  c.SetOutput(4, variance);
  if (c.num_outputs() > 5) c.AllocateZeros(5);
}

void BatchNormGradient(GradientContext& c) {
  const bool is_training = c.attrs().GetBool("is_training");
  Values inputs = {c.upstream(0), c.input(0), c.input(1), is_training ? c.output(3) : c.input(3),
                   is_training ? c.output(4) : c.input(4)};
  if (c.num_outputs() > 5) inputs.push_back(c.output(5));
  const std::string_view stem = "FusedBatchNorm";
  const Values gradients = EmitAll(StrCat(stem, "Grad", c.op_name().substr(stem.size())), inputs,
                                   c.attrs().Pick({"epsilon", "data_format", "is_training"}));
  for (int i = 0; i < 3; ++i) {
    if (c.needs(i)) c.Set(i, gradients[i]);
  }
}

void BatchNormGradShape(ShapeContext& c) {
  const ImageFormat& format = c.State<BatchNorm>().format;
  const Shape x =
      MergeShapes(c.input(0), c.InputWithRank(1, format.rank()), "The shapes of y_backprop and x");
  const int64_t channels = MergeChannels(c, x.dim(format.channel_axis()), 2, 5);
  c.SetOutput(0, x);
  for (int i = 1; i < 5; ++i) c.SetOutput(i, {i < 3 ? channels : 0});
}

void BatchNormGradKernel(KernelContext& c) {
  const auto& norm = c.State<BatchNorm>();
  if (c.input(0).empty()) {
    // The mean and variance of nothing are NaN, but add nothing to a gradient.
    for (int i = 0; i < c.num_outputs(); ++i) c.AllocateZeros(i);
    return;
  }
  const Tensor dy = norm.format.ToChannelsLast(c.input(0));
  const Tensor inverse = InverseDeviation(c.input(4), norm.epsilon);
  const Tensor factor = Apply("Mul", inverse, c.input(2));
  Tensor dx = Apply("Sub", norm.format.ToChannelsLast(c.input(1)), c.input(3));
  const Tensor scale_gradient = Apply("Mul", SumByChannel(Apply("Mul", dy, dx)), inverse);
  const Tensor offset_gradient = SumByChannel(dy);
  if (norm.is_training) {
    // Takes from dy what the batch's own mean and variance absorb.
    const double share = -1 / PixelsOf(dy);
    Normalize(dx, Tensor::Zeros(dx.dtype(), factor.shape()),
              Apply("Mul", Apply("Mul", scale_gradient, inverse), share),
              Apply("Mul", offset_gradient, share), dx);
    ApplyInPlace("AddV2", dx, dy);
    ApplyInPlace("Mul", dx, factor);
  } else {
    dx = Apply("Mul", dy, factor);
  }
  c.SetOutput(0, norm.format.FromChannelsLast(dx));
  c.SetOutput(1, scale_gradient);
  c.SetOutput(2, offset_gradient);
  c.AllocateZeros(3);
  c.AllocateZeros(4);
}

// With r = rsqrt(variance + epsilon) and z = (x - mean) r, the op gives scale r P(dy), sum(dy z)
// and sum(dy). In training P removes from its argument the mean and the part along z.
void BatchNormGradGradient(GradientContext& c) {
  const auto& norm = c.State<BatchNorm>();
  Dims other_axes;
  Dims vector_shape;
  for (int axis = 0; axis < norm.format.rank(); ++axis) {
    const bool is_channel = axis == norm.format.channel_axis();
    if (!is_channel) other_axes.push_back(axis);
    vector_shape.push_back(is_channel ? -1 : 1);
  }
  const Value axes = IntVector(other_axes);
  const auto per_channel = [&](const Value& v) { return Reshape(v, IntVector(vector_shape)); };
  const auto mean = [&](const Value& v) { return Emit("Mean", {v, axes}, {{"keep_dims", true}}); };
  const Value dy = CastTo(c.input(0), DType::kFloat32);
  const Value x = CastTo(c.input(1), DType::kFloat32);
  const Value g = CastTo(c.upstream(0), DType::kFloat32);
  const Value centered = x - (norm.is_training ? mean(x) : per_channel(c.input(3)));
  const Value variance = norm.is_training ? mean(centered * centered) : per_channel(c.input(4));
  const Value r = Emit("Rsqrt", {variance + norm.epsilon});
  const Value z = centered * r;
  const auto project = [&](const Value& v) {
    return norm.is_training ? v - mean(v) - z * mean(v * z) : v;
  };
  const Value factor = per_channel(c.input(2)) * r;
  const Value g_scale = per_channel(c.upstream(1));
  const Value projected_g = project(g);
  const Value projected_dy = project(dy);
  if (c.needs(0)) {
    const Value gradient = factor * projected_g + g_scale * z + per_channel(c.upstream(2));
    c.Set(0, CastTo(gradient, c.input(0).dtype()));
  }
  if (c.needs(1)) {
    Value gradient = g_scale * projected_dy;
    if (norm.is_training) {
      gradient = gradient - factor * (z * mean(g * projected_dy) + projected_g * mean(dy * z) +
                                      projected_dy * mean(g * z));
    }
    c.Set(1, CastTo(gradient * r, c.input(1).dtype()));
  }
  if (c.needs(2)) c.Set(2, ReduceSum(g * projected_dy * r, axes));
}

void GlobalNormalizationShape(ShapeContext& c) {
  const Shape x = c.InputWithRank(0, 4);
  c.SetOutput(0, x.WithDim(3, MergeChannels(c, x.dim(3), 1, 5)));
}

void GlobalNormalizationKernel(KernelContext& c) {
  Tensor factor = InverseDeviation(c.input(2), c.attrs().GetFloat("variance_epsilon"));
  if (c.attrs().GetBool("scale_after_normalization")) ApplyInPlace("Mul", factor, c.input(4));
  if (factor.dtype() == DType::kFloat32) {
    return Normalize(c.input(0), c.input(1), factor, c.input(3), c.AllocateOver(0, {0}));
  }
  const Tensor scaled = Apply("Mul", Apply("Sub", c.input(0), c.input(1)), factor);
  c.SetOutput(0, Apply("AddV2", scaled, c.input(3)));
}

}  // namespace

void RegisterBatchNormOps(OpRegistry& registry) {
  for (const char* name : {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}) {
    registry.Add(name)
        .SetShape(BatchNormShape)
        .SetKernel(BatchNormKernel, Widen::kHalves)
        .SetGradient(BatchNormGradient)
        .SetGpu(kGpuBatchNorm);
  }
  if (kLite) return;
  for (const char* name : {"FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3"}) {
    registry.Add(name)
        .SetShape(BatchNormGradShape)
        .SetKernel(BatchNormGradKernel, Widen::kHalves)
        .SetGradient(BatchNormGradGradient)
        .SetGpu(kGpuBatchNormGrad);
  }
  registry.Add("BatchNormWithGlobalNormalization")
      .SetShape(GlobalNormalizationShape)
      .SetKernel(GlobalNormalizationKernel, Widen::kHalves);
}

}  // namespace tensorloom
