// Local response normalization: x * (bias + alpha * the sum of nearby squares) ^ -beta.
#include <algorithm>

#include "autodiff/gradient.h"
#include "base/edition.h"
#include "compute/normalize.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/local_response_gpu.h"
#include "ops/nn/tensor_math.h"

namespace tensorloom {
namespace {

void LocalResponseShape(ShapeContext& c) {
  const int64_t radius = c.attrs().GetInt("depth_radius");
  TL_REQUIRE(radius >= 0 && radius <= INT32_MAX, "depth_radius must be in [0, 2^31), but is ",
             radius);
  Shape shape = c.InputWithRank(0, 4);
  for (int i = 1; i < c.num_inputs(); ++i) shape = MergeShapes(shape, c.input(i), "Inputs");
  c.SetOutput(0, shape);
}

Tensor SumNearby(const KernelContext& c, Tensor values) {
  if (values.empty()) return values;
  const auto channels = static_cast<size_t>(values.dim(-1));
  const auto radius = static_cast<size_t>(c.attrs().GetInt("depth_radius"));
  SumNearbyChannels(values.mutable_data<float>(), values.size() / channels, channels,
                    std::min(radius, channels - 1));
  return values;
}

Tensor Norms(const KernelContext& c, const Tensor& x) {
  Tensor norms = SumNearby(c, Apply("Square", x));
  ApplyInPlace("Mul", norms, c.attrs().GetFloat("alpha"));
  ApplyInPlace("AddV2", norms, c.attrs().GetFloat("bias"));
  return norms;
}

// Real models have one of two exponents, which need only square roots.
Tensor Factors(const KernelContext& c, const Tensor& norms) {
  const float beta = c.attrs().GetFloat("beta");
  if (beta != 0.5F && beta != 0.75F) return Apply("Pow", norms, -beta);
  Tensor factors = Apply("Rsqrt", norms);
  if (beta == 0.75F) ApplyInPlace("Mul", factors, Apply("Sqrt", factors));
  return factors;
}

void LocalResponseKernel(KernelContext& c) {
  Tensor result = Factors(c, Norms(c, c.input(0)));
  ApplyInPlace("Mul", result, c.input(0));
  c.SetOutput(0, std::move(result));
}

void LocalResponseGradKernel(KernelContext& c) {
  const Tensor& dy = c.input(0);
  const Tensor& x = c.input(1);
  const Tensor norms = Norms(c, x);
  Tensor dx = SumNearby(c, Apply("RealDiv", Apply("Mul", dy, c.input(2)), norms));
  ApplyInPlace("Mul", dx, x);
  ApplyInPlace("Mul", dx, -2 * c.attrs().GetFloat("alpha") * c.attrs().GetFloat("beta"));
  ApplyInPlace("AddV2", dx, Apply("Mul", dy, Factors(c, norms)));
  c.SetOutput(0, std::move(dx));
}

void LocalResponseGradient(GradientContext& c) {
  c.Set(0, Emit("LRNGrad", {c.upstream(), c.input(0), c.output()},
                c.attrs().Pick({"depth_radius", "bias", "alpha", "beta"})));
}

}  // namespace

void RegisterLocalResponseOps(OpRegistry& registry) {
  registry.Add("LRN")
      .SetShape(LocalResponseShape)
      .SetKernel(LocalResponseKernel, Widen::kHalves)
      .SetGradient(LocalResponseGradient)
      .SetGpu(kGpuLocalResponse);
  if (kLite) return;
  registry.Add("LRNGrad")
      .SetShape(LocalResponseShape)
      .SetKernel(LocalResponseGradKernel, Widen::kHalves)
      .SetGpu(kGpuLocalResponse);
}

}  // namespace tensorloom
