// Activation functions, and the ops that compute their gradients.
#include "autodiff/gradient.h"
#include "base/edition.h"
#include "compute/gelu.h"
#include "compute/hard_swish.h"
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"
#include "ops/math/elementwise_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

using math::Constant;

constexpr double kSeluScale = 1.0507009873554804934193349852946;
constexpr double kSeluScaledAlpha = 1.7580993408473768599402175208123;

// A product and not a choice, so that a NaN in the gradient shows even where the unit is off.
template <class T, class Mask>
T Gate(T gradient, Mask is_on) {
  return gradient * (is_on ? Constant<T>(1) : T{});
}

// log(1 + exp(-|x|)).
[[maybe_unused]] double SoftplusExcess(double x) { return math::Log1p(math::Exp(-math::Abs(x))); }

// log(1 + e) = 2 atanh(u / 2), where u = e / (1 + e / 2) is at most 2/3.
TENSORLOOM_INLINE simd::F32x4 SoftplusExcess(simd::F32x4 x) {
  static constexpr float kSeries[] = {1,           1 / 12.0F,    1 / 80.0F,   1 / 448.0F,
                                      1 / 2304.0F, 1 / 11264.0F, 1 / 53248.0F};
  const simd::F32x4 e = simd::Exp(-simd::Abs(x));
  const simd::F32x4 u = e / (e * 0.5F + 1);
  return u * simd::Polynomial(u * u, kSeries);
}

Tensor Alpha(const KernelContext& c) {
  return Cast(Tensor::Scalar(c.attrs().GetFloat("alpha")), c.output_type(0));
}

void LeakyReluKernel(KernelContext& c) {
  const Tensor alpha = Alpha(c);
  RunRows(c, GetRow("Prelu", alpha.dtype()), {&c.input(0), &alpha});
}

void LeakyReluGradKernel(KernelContext& c) {
  const RowTable rows =
      MakeRows<3>(kFloats, [](auto dy, auto x, auto alpha) { return x > 0 ? dy : dy * alpha; });
  const Tensor alpha = Alpha(c);
  RunRows(c, RowFor(rows, alpha.dtype()), {&c.input(0), &c.input(1), &alpha});
}

// Applies the op that is named as this one, with "Grad" added.
Value EmitGradientOp(GradientContext& c, const Value& at) {
  return Emit(StrCat(c.op_name(), "Grad"), {c.upstream(), at}, c.attrs().Pick({"alpha"}));
}

void GradientFromInput(GradientContext& c) { c.Set(0, EmitGradientOp(c, c.input(0))); }

void GradientFromOutput(GradientContext& c) { c.Set(0, EmitGradientOp(c, c.output())); }

// Every gradient op is linear in its first input, the gradient.
void SetLinearGradient(GradientContext& c) {
  if (!c.needs(0)) return;
  c.Set(0, Emit(c.op_name(), {c.upstream(), c.input(1)}, c.attrs().Pick({"alpha"})));
}

void RectifierGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  if (c.needs(1)) c.Set(1, ZerosLike(c.input(1)));
}

void ExponentialUnitGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  if (!c.needs(1)) return;
  const Value zero = ScalarLike(c.input(1), 0);
  c.Set(1, Emit("SelectV2", {Emit("Less", {c.input(1), zero}), c.upstream() * c.input(0), zero}));
}

void SoftplusGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  if (c.needs(1)) c.Set(1, Emit("SoftplusGrad", {c.upstream() * c.output(), -c.input(1)}));
}

void SoftsignGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  if (!c.needs(1)) return;
  const Value& x = c.input(1);
  c.Set(1, c.upstream() * c.output() * (Emit("Sign", {x}) * -2) / (Emit("Abs", {x}) + 1));
}

void PreluGradient(GradientContext& c) {
  const Value& x = c.input(0);
  const Value& alpha = c.input(1);
  const Value& dy = c.upstream();
  const Value zero = ScalarLike(x, 0);
  if (c.needs(0)) {
    c.Set(0, Unbroadcast(Emit("SelectV2", {Emit("Greater", {x, zero}), dy, dy * alpha}), x));
  }
  if (c.needs(1)) c.Set(1, Unbroadcast(dy * Emit("Minimum", {x, zero}), alpha));
}

void PreluByAbsShape(ShapeContext& c) {
  c.RequireScalar(2);
  BroadcastShape(c);
}

void RegisterRectifiers(OpRegistry& registry) {
  AddUnary(registry, "Relu", kWideReals, []<class T>(T x) {
    return x <= 0 ? T{} : x;
  }).SetGradient(GradientFromOutput);
  AddUnary(registry, "Relu6", kWideReals, []<class T>(T x) {
    return x <= 0 ? T{} : (x > 6 ? Constant<T>(6) : x);
  }).SetGradient(GradientFromOutput);
  AddBinary(registry, "Prelu", kFloats, [](auto x, auto alpha) {
    return x > 0 ? x : x * alpha;
  }).SetGradient(PreluGradient);
  AddElementwise(registry, "_PreluByAbs", PreluByAbsShape,
                 MakeRows<3>(Types<float>(),
                             []<class T>(T x, T slope, T factor) {
                               return (x <= 0 ? T{} : x) + (x - math::Abs(x)) * slope * factor;
                             }))
      .SetGpu({});
  registry.Add("LeakyRelu")
      .SetShape(UnchangedShape)
      .SetKernel(LeakyReluKernel, Widen::kHalves)
      .SetGradient(GradientFromInput)
      .SetGpu(kGpuElementwise);
  if (kLite) return;
  AddPairwise(registry, "ReluGrad", kWideReals, [](auto dy, auto x) {
    return Gate(dy, x > 0);
  }).SetGradient(RectifierGradGradient);
  AddPairwise(registry, "Relu6Grad", kWideReals, [](auto dy, auto x) {
    return Gate(dy, x > 0 && x < 6);
  }).SetGradient(RectifierGradGradient);
  registry.Add("LeakyReluGrad")
      .SetShape(MatchingShape)
      .SetKernel(LeakyReluGradKernel, Widen::kHalves)
      .SetGradient(RectifierGradGradient)
      .SetGpu(kGpuElementwise);
}

// Their gradient ops take the activation's output, where the others take its input.
void RegisterExponentialUnits(OpRegistry& registry) {
  AddUnary(registry, "Elu", kFloats, [](auto x) {
    return x < 0 ? math::Expm1(x) : x;
  }).SetGradient(GradientFromOutput);
  AddUnary(registry, "Selu", kFloats, []<class T>(T x) {
    return x < 0 ? Constant<T>(kSeluScaledAlpha) * math::Expm1(x) : Constant<T>(kSeluScale) * x;
  }).SetGradient(GradientFromOutput);
  if (kLite) return;
  AddPairwise(registry, "EluGrad", kFloats, [](auto dy, auto y) {
    return y < 0 ? dy * (y + 1) : dy;
  }).SetGradient(ExponentialUnitGradGradient);
  AddPairwise(registry, "SeluGrad", kFloats, []<class T>(T dy, T y) {
    return dy * (y < 0 ? y + Constant<T>(kSeluScaledAlpha) : Constant<T>(kSeluScale));
  }).SetGradient(ExponentialUnitGradGradient);
}

void HardSwishShape(ShapeContext& c) {
  for (const int factor : {1, 2}) c.RequireScalar(factor);
  UnchangedShape(c);
}

void RegisterSoftUnits(OpRegistry& registry) {
  AddUnary(registry, "Softplus", kFloats, []<class T>(T x) {
    return (x > 0 ? x : T{}) + SoftplusExcess(x);
  }).SetGradient(GradientFromInput);
  static constexpr TypedRow kGelu[] = {{DType::kFloat32, GeluRow}};
  static constexpr TypedRow kGeluByErfc[] = {{DType::kFloat32, GeluByErfcRow}};
  AddElementwise(registry, "_Gelu", UnchangedShape, kGelu);
  AddElementwise(registry, "_GeluByErfc", UnchangedShape, kGeluByErfc);
  static constexpr TypedRow kHardSwish[] = {{DType::kFloat32, HardSwishRow}};
  AddElementwise(registry, "_HardSwish", HardSwishShape, kHardSwish).SetGpu({});
  AddUnary(registry, "Softsign", kFloats, [](auto x) {
    return x / (math::Abs(x) + 1);
  }).SetGradient(GradientFromInput);
  if (kLite) return;
  AddPairwise(registry, "SoftplusGrad", kFloats, [](auto dy, auto x) {
    return dy * math::Sigmoid(x);
  }).SetGradient(SoftplusGradGradient);
  AddPairwise(registry, "SoftsignGrad", kFloats, [](auto dy, auto x) {
    const auto divisor = math::Abs(x) + 1;
    return dy / (divisor * divisor);
  }).SetGradient(SoftsignGradGradient);
}

}  // namespace

void RegisterActivationOps(OpRegistry& registry) {
  RegisterRectifiers(registry);
  RegisterExponentialUnits(registry);
  RegisterSoftUnits(registry);
}

}  // namespace tensorloom
