// Quotients, remainders and reciprocals.
#include "base/edition.h"
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

using math::Conj;
using math::Constant;
using math::Divide;

// Whether the divisor is -1, by which the most negative integer cannot be divided without a trap.
template <class T>
bool CheckDivisor(T y) {
  TL_REQUIRE(y != 0, "Integer division by zero");
  return std::is_signed_v<T> && y == static_cast<T>(-1);
}

// Integers round toward zero.
template <class T>
T Quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return CheckDivisor(y) ? math::Negate(x) : x / y;
  } else {
    return Divide(x, y);
  }
}

// Has the sign of x.
template <class T>
T Remainder(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return CheckDivisor(y) ? 0 : x % y;
  } else {
    return std::fmod(x, y);
  }
}

// Whether rounding the quotient down differs from rounding it toward zero.
template <class T>
bool RoundsAway(T remainder, T y) {
  return remainder != 0 && (remainder < T{}) != (y < T{});
}

template <class T>
T FloorQuotient(T x, T y) {
  if constexpr (std::is_integral_v<T>) {
    return Quotient(x, y) - (RoundsAway(Remainder(x, y), y) ? 1 : 0);
  } else {
    return math::Floor(x / y);
  }
}

template <class T>
T FloorRemainder(T x, T y) {
  const T remainder = Remainder(x, y);
  return RoundsAway(remainder, y) ? remainder + y : remainder;
}

template <class T>
T TruncatedQuotient(T x, T y) {
  const T quotient = Quotient(x, y);
  if constexpr (std::is_integral_v<T>) {
    return quotient;
  } else {
    return quotient < 0 ? math::Ceil(quotient) : math::Floor(quotient);
  }
}

void DivGradient(GradientContext& c) {
  const Value divisor = Conjugate(c.input(1));
  const auto divide = [&](const Value& g) { return Emit(c.op_name(), {g, divisor}); };
  if (!c.needs(1) && divisor.shape().is_scalar()) return c.Set(0, c.raw_upstream().Map(divide));
  const Value share = divide(c.upstream());
  if (c.needs(0)) SetUnbroadcast(c, 0, share);
  if (c.needs(1)) c.Set(1, -UnbroadcastInput(c, 1, share * Conjugate(c.output())).dense());
}

void XdivyGradient(GradientContext& c) {
  const Value& x = c.input(0);
  const Value& y = c.input(1);
  if (c.needs(0)) SetUnbroadcast(c, 0, c.upstream() * Emit("Xdivy", {OneUnlessZero(x), y}));
  if (c.needs(1)) SetUnbroadcast(c, 1, c.upstream() * Emit("Xdivy", {-x, Square(y)}));
}

void RemainderGradient(GradientContext& c) {
  if (c.needs(0)) SetUnbroadcast(c, 0, c.raw_upstream());
  if (!c.needs(1)) return;
  const Value quotient = Emit(c.op_name() == "FloorMod" ? "FloorDiv" : "TruncateDiv", c.inputs());
  SetUnbroadcast(c, 1, c.upstream() * -quotient);
}

void ReciprocalGradient(GradientContext& c) {
  c.Set(0, Emit("ReciprocalGrad", {c.output(), c.upstream()}));
}

void ReciprocalGradGradient(GradientContext& c) {
  const Value y = Conjugate(c.input(0));
  if (c.needs(0)) c.Set(0, Conjugate(c.upstream()) * -2 * c.input(1) * y);
  if (c.needs(1)) c.Set(1, Emit("ReciprocalGrad", {y, c.upstream()}));
}

}  // namespace

void RegisterDivisionOps(OpRegistry& registry) {
  const auto quotient = [](auto x, auto y) { return Quotient(x, y); };
  AddBinary(registry, "Div", kWideNumbers, quotient).SetGradient(DivGradient);
  AddBinary(registry, "RealDiv", kInexact, quotient).SetGradient(DivGradient);
  AddBinary(registry, "DivNoNan", kInexact, []<class T>(T x, T y) {
    return y == T{} ? T{} : Divide(x, y);
  }).SetGradient(DivGradient);
  AddBinary(registry, "FloorDiv", kWideReals, [](auto x, auto y) {
    return FloorQuotient(x, y);
  }).SetNotDifferentiable();
  AddBinary(registry, "FloorMod", kScalarFloats + kWideIntegers, [](auto x, auto y) {
    return FloorRemainder(x, y);
  }).SetGradient(RemainderGradient);
  for (const char* name : {"Reciprocal", "Inv"}) {
    AddUnary(registry, name, kInexact, []<class T>(T x) {
      return Divide(Constant<T>(1), x);
    }).SetGradient(ReciprocalGradient);
  }
  if (kLite) return;
  AddBinary(registry, "Xdivy", kInexact, []<class T>(T x, T y) {
    return x == T{} ? T{} : Divide(x, y);
  }).SetGradient(XdivyGradient);
  AddBinary(registry, "TruncateDiv", kWideReals, [](auto x, auto y) {
    return TruncatedQuotient(x, y);
  }).SetNotDifferentiable();
  for (const char* name : {"Mod", "TruncateMod"}) {
    AddBinary(registry, name, kScalarFloats + kIndices, [](auto x, auto y) {
      return Remainder(x, y);
    }).SetGradient(RemainderGradient);
  }
  for (const char* name : {"ReciprocalGrad", "InvGrad"}) {
    AddPairwise(registry, name, kInexact, []<class T>(T y, T dy) {
      return dy == T{} ? T{} : -dy * Conj(y) * Conj(y);
    }).SetGradient(ReciprocalGradGradient);
  }
}

}  // namespace tensorloom
