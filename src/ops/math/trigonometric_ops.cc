// Circular and hyperbolic functions, and their inverses.
#include <cmath>
#include <complex>

#include "base/edition.h"
#include "compute/vector_trigonometry.h"
#include "ops/math/elementwise.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

using simd::Cos;
using simd::Sin;
using simd::Tan;

constexpr auto kScalarInexact = kScalarFloats + kComplexes;

template <class T>
T Sin(T x) {
  return std::sin(x);
}

template <class T>
T Cos(T x) {
  return std::cos(x);
}

template <class T>
T Tan(T x) {
  return std::tan(x);
}

// The C library's gives a number for some large negative x.
double Acosh(double x) { return x < 1 ? NAN : std::acosh(x); }
[[maybe_unused]] Complex128 Acosh(Complex128 z) { return std::acosh(z); }

Value OneMinusSquare(const GradientContext& c) { return 1 - Square(c.input(0)); }

void Atan2Gradient(GradientContext& c) {
  const Value& y = c.input(0);
  const Value& x = c.input(1);
  const Value scale = c.upstream() / (Square(x) + Square(y));
  if (c.needs(0)) SetUnbroadcast(c, 0, x * scale);
  if (c.needs(1)) SetUnbroadcast(c, 1, -y * scale);
}

void RegisterCircular(OpRegistry& registry) {
  const auto add = [&](const char* name, auto types, auto function, GradientFunction gradient) {
    AddUnary(registry, name, types, function).SetGradient(gradient);
  };
  add(
      "Sin", kInexact, [](auto x) { return Sin(x); },
      [](GradientContext& c) { ChainByFactor(c, Emit("Cos", c.inputs())); });
  add(
      "Cos", kInexact, [](auto x) { return Cos(x); },
      [](GradientContext& c) { ChainByFactor(c, -Emit("Sin", c.inputs())); });
  if (kLite) return;
  add(
      "Tan", kInexact, [](auto x) { return Tan(x); },
      [](GradientContext& c) { ChainByDivisor(c, Square(Emit("Cos", c.inputs()))); });
  add(
      "Asin", kScalarInexact, [](auto x) { return std::asin(x); },
      [](GradientContext& c) { ChainByDivisor(c, Emit("Sqrt", {OneMinusSquare(c)})); });
  add(
      "Acos", kScalarInexact, [](auto x) { return std::acos(x); },
      [](GradientContext& c) { ChainByDivisor(c, -Emit("Sqrt", {OneMinusSquare(c)})); });
}

void RegisterHyperbolic(OpRegistry& registry) {
  const auto add = [&](const char* name, auto function, GradientFunction gradient) {
    AddUnary(registry, name, kScalarInexact, function).SetGradient(gradient);
  };
  add(
      "Sinh", [](auto x) { return std::sinh(x); },
      [](GradientContext& c) { ChainByFactor(c, Emit("Cosh", c.inputs())); });
  add(
      "Cosh", [](auto x) { return std::cosh(x); },
      [](GradientContext& c) { ChainByFactor(c, Emit("Sinh", c.inputs())); });
  add(
      "Asinh", [](auto x) { return std::asinh(x); },
      [](GradientContext& c) { ChainByDivisor(c, Emit("Cosh", {c.output()})); });
  add(
      "Acosh", [](auto x) { return Acosh(x); },
      [](GradientContext& c) { ChainByDivisor(c, Emit("Sinh", {c.output()})); });
  add(
      "Atanh", [](auto x) { return std::atanh(x); },
      [](GradientContext& c) { ChainByDivisor(c, OneMinusSquare(c)); });
}

}  // namespace

// `tensorloom/lite` gets these on demand.
void RegisterExtraTrigonometricOps(OpRegistry& registry) {
  AddUnary(registry, "Atan", kScalarInexact, [](auto x) {
    return std::atan(x);
  }).SetGradient([](GradientContext& c) { ChainByDivisor(c, Square(c.input(0)) + 1); });
  const auto atan2 = [](double y, double x) { return std::atan2(y, x); };
  AddBinary(registry, "Atan2", kScalarFloats, atan2).SetGradient(Atan2Gradient);
}

void RegisterTrigonometricOps(OpRegistry& registry) {
  RegisterCircular(registry);
  if (kLite) return;
  RegisterExtraTrigonometricOps(registry);
  RegisterHyperbolic(registry);
}

}  // namespace tensorloom
