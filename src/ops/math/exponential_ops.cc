// Roots, exponentials, logarithms and the S-shaped functions built on them.
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"

namespace tensorloom {
namespace {

using math::Conj;
using math::Constant;
using math::Divide;

void RegisterRoots(OpRegistry& registry) {
  AddUnary(registry, "Sqrt", kInexact, [](auto x) { return math::Sqrt(x); });
  AddPairwise(registry, "SqrtGrad", kInexact, []<class T>(T y, T dy) {
    return dy == T{} ? T{} : Divide(Constant<T>(0.5) * dy, Conj(y));
  });
  AddUnary(registry, "Rsqrt", kInexact,
           []<class T>(T x) { return Divide(Constant<T>(1), math::Sqrt(x)); });
  AddPairwise(registry, "RsqrtGrad", kInexact, []<class T>(T y, T dy) {
    return dy == T{} ? T{} : Constant<T>(-0.5) * (dy * Conj(y)) * Conj(y * y);
  });
}

void RegisterExponentials(OpRegistry& registry) {
  AddUnary(registry, "Exp", kInexact, [](auto x) { return math::Exp(x); });
  AddUnary(registry, "Expm1", kInexact, [](auto x) { return math::Expm1(x); });
  AddUnary(registry, "Log", kInexact, [](auto x) { return math::Log(x); });
  AddUnary(registry, "Log1p", kInexact, [](auto x) { return math::Log1p(x); });
  AddBinary(registry, "Xlogy", kInexact,
            []<class T>(T x, T y) { return x == T{} ? T{} : x * math::Log(y); });
  AddBinary(registry, "Xlog1py", kInexact,
            []<class T>(T x, T y) { return x == T{} ? T{} : x * math::Log1p(y); });
}

void RegisterSigmoids(OpRegistry& registry) {
  AddUnary(registry, "Tanh", kInexact, [](auto x) { return math::Tanh(x); });
  AddPairwise(registry, "TanhGrad", kInexact,
              []<class T>(T y, T dy) { return dy * Conj(Constant<T>(1) - y * y); });
  AddUnary(registry, "Sigmoid", kInexact, [](auto x) { return math::Sigmoid(x); });
  AddPairwise(registry, "SigmoidGrad", kInexact,
              []<class T>(T y, T dy) { return dy * Conj(y) * Conj(Constant<T>(1) - y); });
  AddUnary(registry, "Erf", kFloats, [](auto x) { return math::Erf(x); });
  AddUnary(registry, "Erfc", kFloats, [](auto x) { return math::Erfc(x); });
}

}  // namespace

void RegisterExponentialOps(OpRegistry& registry) {
  RegisterRoots(registry);
  RegisterExponentials(registry);
  RegisterSigmoids(registry);
}

}  // namespace tensorloom
