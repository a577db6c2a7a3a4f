// Activation functions, and the ops that compute their gradients.
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"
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

void RegisterRectifiers(OpRegistry& registry) {
  AddUnary(registry, "Relu", kWideReals, []<class T>(T x) { return x <= 0 ? T{} : x; });
  AddPairwise(registry, "ReluGrad", kWideReals, [](auto dy, auto x) { return Gate(dy, x > 0); });
  AddUnary(registry, "Relu6", kWideReals,
           []<class T>(T x) { return x <= 0 ? T{} : (x > 6 ? Constant<T>(6) : x); });
  AddPairwise(registry, "Relu6Grad", kWideReals,
              [](auto dy, auto x) { return Gate(dy, x > 0 && x < 6); });
  AddBinary(registry, "Prelu", kFloats, [](auto x, auto alpha) { return x > 0 ? x : x * alpha; });
  registry.Add("LeakyRelu").SetShape(UnchangedShape).SetKernel(LeakyReluKernel, Widen::kHalves);
  registry.Add("LeakyReluGrad")
      .SetShape(MatchingShape)
      .SetKernel(LeakyReluGradKernel, Widen::kHalves);
}

// Their gradient ops take the activation's output, where the others take its input.
void RegisterExponentialUnits(OpRegistry& registry) {
  AddUnary(registry, "Elu", kFloats, [](auto x) { return x < 0 ? math::Expm1(x) : x; });
  AddPairwise(registry, "EluGrad", kFloats,
              [](auto dy, auto y) { return y < 0 ? dy * (y + 1) : dy; });
  AddUnary(registry, "Selu", kFloats, []<class T>(T x) {
    return x < 0 ? Constant<T>(kSeluScaledAlpha) * math::Expm1(x) : Constant<T>(kSeluScale) * x;
  });
  AddPairwise(registry, "SeluGrad", kFloats, []<class T>(T dy, T y) {
    return dy * (y < 0 ? y + Constant<T>(kSeluScaledAlpha) : Constant<T>(kSeluScale));
  });
}

void RegisterSoftUnits(OpRegistry& registry) {
  AddUnary(registry, "Softplus", kFloats,
           []<class T>(T x) { return (x > 0 ? x : T{}) + math::Log1p(math::Exp(-math::Abs(x))); });
  AddPairwise(registry, "SoftplusGrad", kFloats,
              [](auto dy, auto x) { return dy * math::Sigmoid(x); });
  AddUnary(registry, "Softsign", kFloats, [](auto x) { return x / (math::Abs(x) + 1); });
  AddPairwise(registry, "SoftsignGrad", kFloats, [](auto dy, auto x) {
    const auto divisor = math::Abs(x) + 1;
    return dy / (divisor * divisor);
  });
}

}  // namespace

void RegisterActivationOps(OpRegistry& registry) {
  RegisterRectifiers(registry);
  RegisterExponentialUnits(registry);
  RegisterSoftUnits(registry);
}

}  // namespace tensorloom
