// The gamma function's family, inverse error functions and scaled Bessel functions.
#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "ops/math/elementwise.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

namespace special = Eigen::numext;

// Eigen adds one term for each unit that q lies below zero, so those are summed in closed form.
double Zeta(double x, double q) {
  const double fraction = q - std::floor(q);
  if (!(q < -100 && fraction > 0 && x > 1 && x == std::floor(x))) return special::zeta(x, q);
  const double negative_terms = special::zeta(x, 1 - fraction) - special::zeta(x, 1 - q);
  return special::zeta(x, fraction) + std::pow(-1, x) * negative_terms;
}

double Polygamma(double order, double x) {
  if (order < 0 || order != std::floor(order)) return NAN;
  if (order == 0) return special::digamma(x);
  return std::pow(-1, order + 1) * std::exp(std::lgamma(order + 1)) * Zeta(order + 1, x);
}

void BetaincShape(ShapeContext& c) {
  Shape shape = Shape::Unknown();
  int scalars = 0;
  for (int i = 0; i < 3; ++i) {
    if (c.input(i).is_scalar()) {
      ++scalars;
    } else {
      shape = MergeShapes(shape, c.input(i), "Inputs that are not scalars");
    }
  }
  c.SetOutput(0, scalars == 3 ? Shape() : shape);
}

Value LogGamma(const Value& x) { return Emit("Lgamma", {x}); }

void PolygammaGradient(GradientContext& c) {
  if (!c.needs(1)) return;
  SetUnbroadcast(c, 1, c.upstream() * Emit("Polygamma", {c.input(0) + 1, c.input(1)}));
}

void ZetaGradient(GradientContext& c) {
  if (!c.needs(1)) return;
  const Value slope = -c.input(0) * Emit("Zeta", {c.input(0) + 1, c.input(1)});
  SetUnbroadcast(c, 1, c.upstream() * slope);
}

void IncompleteGammaGradient(GradientContext& c) {
  const Value& a = c.input(0);
  const Value& x = c.input(1);
  const Value g = c.op_name() == "Igamma" ? c.upstream() : -c.upstream();
  if (c.needs(0)) SetUnbroadcast(c, 0, g * Emit("IgammaGradA", c.inputs()));
  if (!c.needs(1)) return;
  SetUnbroadcast(c, 1, g * Emit("Exp", {(a - 1) * Emit("Log", {x}) - x - LogGamma(a)}));
}

void BetaincGradient(GradientContext& c) {
  if (!c.needs(2)) return;
  const Value& a = c.input(0);
  const Value& b = c.input(1);
  const Value& x = c.input(2);
  const Value log_beta = LogGamma(a) + LogGamma(b) - LogGamma(a + b);
  const Value log_density = Emit("Xlog1py", {b - 1, -x}) + Emit("Xlogy", {a - 1, x}) - log_beta;
  SetUnbroadcast(c, 2, c.upstream() * Emit("Exp", {log_density}));
}

void ErfinvGradient(GradientContext& c) {
  ChainByFactor(c, Emit("Exp", {Square(c.output())}) * (0.5 / std::numbers::inv_sqrtpi));
}

void NdtriGradient(GradientContext& c) {
  ChainByFactor(c, Emit("Exp", {Square(c.output()) * 0.5}) * std::sqrt(2 * std::numbers::pi));
}

void BesselI0eGradient(GradientContext& c) {
  ChainByFactor(c, Emit("BesselI1e", c.inputs()) - Emit("Sign", c.inputs()) * c.output());
}

void BesselI1eGradient(GradientContext& c) {
  const Value& x = c.input(0);
  const Value decay = Emit("Sign", {x}) + Emit("DivNoNan", {ScalarLike(x, 1), x});
  const Value slope = Emit("BesselI0e", {x}) - c.output() * decay;
  ChainByFactor(
      c, Emit("SelectV2", {Emit("Equal", {x, ScalarLike(x, 0)}), ScalarLike(x, 0.5), slope}));
}

}  // namespace

void RegisterSpecialFunctionOps(OpRegistry& registry) {
  const auto unary = [&](const char* name, auto function, GradientFunction gradient) {
    AddUnary(registry, name, kScalarFloats, function).SetGradient(gradient);
  };
  unary(
      "Lgamma", [](double x) { return std::lgamma(x); },
      [](GradientContext& c) { ChainByFactor(c, Emit("Digamma", c.inputs())); });
  unary(
      "Digamma", [](double x) { return special::digamma(x); },
      [](GradientContext& c) {
        ChainByFactor(c, Emit("Polygamma", {ScalarLike(c.input(0), 1), c.input(0)}));
      });
  unary("Ndtri", [](double p) { return special::ndtri(p); }, NdtriGradient);
  unary(
      "Erfinv", [](double x) { return special::ndtri(x / 2 + 0.5) / std::numbers::sqrt2; },
      ErfinvGradient);
  unary("BesselI0e", [](double x) { return special::bessel_i0e(x); }, BesselI0eGradient);
  unary("BesselI1e", [](double x) { return special::bessel_i1e(x); }, BesselI1eGradient);

  const auto binary = [&](const char* name, auto function, GradientFunction gradient) {
    AddBinary(registry, name, kScalarFloats, function).SetGradient(gradient);
  };
  binary("Polygamma", [](double n, double x) { return Polygamma(n, x); }, PolygammaGradient);
  binary("Zeta", [](double x, double q) { return Zeta(x, q); }, ZetaGradient);
  binary(
      "Igamma", [](double a, double x) { return special::igamma(a, x); }, IncompleteGammaGradient);
  binary(
      "Igammac", [](double a, double x) { return special::igammac(a, x); },
      IncompleteGammaGradient);
  binary("IgammaGradA", [](double a, double x) { return special::igamma_der_a(a, x); }, nullptr);

  const auto betainc = [](double a, double b, double x) { return special::betainc(a, b, x); };
  AddElementwise(registry, "Betainc", BetaincShape, MakeRows<3>(kScalarFloats, betainc))
      .SetGradient(BetaincGradient);
}

}  // namespace tensorloom
