// Roots, exponentials, logarithms and the S-shaped functions built on them.
#include <numbers>

#include "base/edition.h"
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

using math::Conj;
using math::Constant;
using math::Divide;

void RootGradient(GradientContext& c) {
  c.Set(0, Emit(c.op_name() == "Sqrt" ? "SqrtGrad" : "RsqrtGrad", {c.output(), c.upstream()}));
}

void SqrtGradGradient(GradientContext& c) {
  const Value ratio = c.upstream() / c.input(0);
  if (c.needs(0)) c.Set(0, -Conjugate(ratio) * c.output());
  if (c.needs(1)) c.Set(1, ratio * 0.5);
}

void RsqrtGradGradient(GradientContext& c) {
  const Value y = Conjugate(c.input(0));
  if (c.needs(0)) c.Set(0, Conjugate(c.upstream()) * -1.5 * c.input(1) * Square(y));
  if (c.needs(1)) c.Set(1, Emit("RsqrtGrad", {y, c.upstream()}));
}

// For Xlogy and Xlog1py.
void WeightedLogGradient(GradientContext& c) {
  const Value& x = c.input(0);
  const Value& y = c.input(1);
  if (c.needs(0)) SetUnbroadcast(c, 0, c.upstream() * Emit(c.op_name(), {OneUnlessZero(x), y}));
  if (!c.needs(1)) return;
  SetUnbroadcast(c, 1, c.upstream() * Emit("Xdivy", {x, c.op_name() == "Xlogy" ? y : y + 1}));
}

// Unlike the other gradient ops, these two leave conjugating to their caller.
void SigmoidOrTanhGradient(GradientContext& c) {
  c.Set(0, Emit(c.op_name() == "Tanh" ? "TanhGrad" : "SigmoidGrad",
                {Conjugate(c.output()), c.upstream()}));
}

void SigmoidOrTanhGradGradient(GradientContext& c) {
  const Value y = Conjugate(c.input(0));
  if (c.needs(0)) {
    const Value slope = c.op_name() == "TanhGrad" ? y * -2 : y * -2 + 1;
    c.Set(0, c.upstream() * Conjugate(c.input(1)) * slope);
  }
  if (c.needs(1)) c.Set(1, Emit(c.op_name(), {y, c.upstream()}));
}

void ErrorFunctionGradient(GradientContext& c) {
  const double scale = (c.op_name() == "Erf" ? 2 : -2) * std::numbers::inv_sqrtpi;
  ChainByFactor(c, Emit("Exp", {-Square(c.input(0))}) * scale);
}

void RegisterRoots(OpRegistry& registry) {
  AddUnary(registry, "Sqrt", kInexact, [](auto x) {
    return math::Sqrt(x);
  }).SetGradient(RootGradient);
  AddUnary(registry, "Rsqrt", kInexact, []<class T>(T x) {
    return Divide(Constant<T>(1), math::Sqrt(x));
  }).SetGradient(RootGradient);
  if (kLite) return;
  AddPairwise(registry, "SqrtGrad", kInexact, []<class T>(T y, T dy) {
    return dy == T{} ? T{} : Divide(Constant<T>(0.5) * dy, Conj(y));
  }).SetGradient(SqrtGradGradient);
  AddPairwise(registry, "RsqrtGrad", kInexact, []<class T>(T y, T dy) {
    return dy == T{} ? T{} : Constant<T>(-0.5) * (dy * Conj(y)) * Conj(y * y);
  }).SetGradient(RsqrtGradGradient);
}

void RegisterExponentials(OpRegistry& registry) {
  AddUnary(registry, "Exp", kInexact, [](auto x) {
    return math::Exp(x);
  }).SetGradient([](GradientContext& c) { ChainByFactor(c, c.output()); });
  AddUnary(registry, "Expm1", kInexact, [](auto x) {
    return math::Expm1(x);
  }).SetGradient([](GradientContext& c) { ChainByFactor(c, Emit("Exp", c.inputs())); });
  AddUnary(registry, "Log", kInexact, [](auto x) {
    return math::Log(x);
  }).SetGradient([](GradientContext& c) { ChainByDivisor(c, c.input(0)); });
  AddUnary(registry, "Log1p", kInexact, [](auto x) {
    return math::Log1p(x);
  }).SetGradient([](GradientContext& c) { ChainByDivisor(c, c.input(0) + 1); });
  if (kLite) return;
  AddBinary(registry, "Xlogy", kInexact, []<class T>(T x, T y) {
    return x == T{} ? T{} : x * math::Log(y);
  }).SetGradient(WeightedLogGradient);
  AddBinary(registry, "Xlog1py", kInexact, []<class T>(T x, T y) {
    return x == T{} ? T{} : x * math::Log1p(y);
  }).SetGradient(WeightedLogGradient);
}

void RegisterSigmoids(OpRegistry& registry) {
  AddUnary(registry, "Tanh", kInexact, [](auto x) {
    return math::Tanh(x);
  }).SetGradient(SigmoidOrTanhGradient);
  AddUnary(registry, "Sigmoid", kInexact, [](auto x) {
    return math::Sigmoid(x);
  }).SetGradient(SigmoidOrTanhGradient);
  AddUnary(registry, "Erf", kFloats, [](auto x) {
    return math::Erf(x);
  }).SetGradient(ErrorFunctionGradient);
  AddUnary(registry, "Erfc", kFloats, [](auto x) {
    return math::Erfc(x);
  }).SetGradient(ErrorFunctionGradient);
  if (kLite) return;
  AddPairwise(registry, "TanhGrad", kInexact, []<class T>(T y, T dy) {
    return dy * (Constant<T>(1) - y * y);
  }).SetGradient(SigmoidOrTanhGradGradient);
  AddPairwise(registry, "SigmoidGrad", kInexact, []<class T>(T y, T dy) {
    return dy * y * (Constant<T>(1) - y);
  }).SetGradient(SigmoidOrTanhGradGradient);
}

}  // namespace

void RegisterExponentialOps(OpRegistry& registry) {
  RegisterRoots(registry);
  RegisterExponentials(registry);
  RegisterSigmoids(registry);
}

}  // namespace tensorloom
