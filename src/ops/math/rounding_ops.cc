// Signs, magnitudes and rounding to whole numbers.
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

template <class T>
T Magnitude(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x < 0 ? math::Negate(x) : x;
  } else {
    return math::Abs(x);
  }
}

template <class T>
T Sign(T x) {
  if constexpr (kIsComplex<T>) {
    return x == T{} ? T{} : x / std::abs(x);
  } else {
    const T one = math::Constant<T>(1);
    // What is left is a zero, which loses its sign, or NaN.
    return x > 0 ? one : (x < 0 ? -one : x + T{});
  }
}

template <class T>
T RoundHalfToEven(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x;
  } else {
    return math::Round(x);
  }
}

void NegGradient(GradientContext& c) {
  c.Set(0, c.raw_upstream().Map([](const Value& g) { return -g; }));
}

void AbsGradient(GradientContext& c) { ChainByFactor(c, Emit("Sign", c.inputs())); }

void SignGradient(GradientContext& c) { c.Set(0, ZerosLike(c.input(0))); }

}  // namespace

void RegisterRoundingOps(OpRegistry& registry) {
  AddUnary(registry, "Neg", kInexact + kWrapping, [](auto x) {
    return -x;
  }).SetGradient(NegGradient);
  AddUnary(registry, "Abs", kWideReals, [](auto x) {
    return Magnitude(x);
  }).SetGradient(AbsGradient);
  AddUnary(registry, "Sign", kInexact + kIndices, [](auto x) {
    return Sign(x);
  }).SetGradient(SignGradient);
  AddUnary(registry, "Floor", kFloats, [](auto x) {
    return math::Floor(x);
  }).SetNotDifferentiable();
  AddUnary(registry, "Ceil", kFloats, [](auto x) { return math::Ceil(x); }).SetNotDifferentiable();
  for (const char* name : {"Round", "Rint"}) {
    AddUnary(registry, name, kFloats + kIndices, [](auto x) {
      return RoundHalfToEven(x);
    }).SetNotDifferentiable();
  }
}

}  // namespace tensorloom
