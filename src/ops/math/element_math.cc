#include "ops/math/element_math.h"

namespace tensorloom::math {

Complex128 Sqrt(Complex128 z) { return std::sqrt(z); }

Complex128 Exp(Complex128 z) { return std::exp(z); }

// exp(a) cos(b) - 1 is written so that nothing cancels near zero.
Complex128 Expm1(Complex128 z) {
  const double grown = std::expm1(z.real());
  const double half_sine = std::sin(z.imag() / 2);
  return {grown * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

Complex128 Log(Complex128 z) { return std::log(z); }

Complex128 Log1p(Complex128 z) {
  const double a = z.real();
  const double b = z.imag();
  if (!(std::abs(z) < 0.5)) return Log(z + 1.0);
  return {std::log1p(a * (2 + a) + b * b) / 2, std::atan2(b, 1 + a)};
}

Complex128 Tanh(Complex128 z) { return std::tanh(z); }

Complex128 Sigmoid(Complex128 z) {
  if (z.real() >= 0) return Divide(Complex128(1), 1.0 + Exp(-z));
  const Complex128 grown = Exp(z);
  return Divide(grown, 1.0 + grown);
}

Complex128 Divide(Complex128 x, Complex128 y) { return x / y; }

}  // namespace tensorloom::math
