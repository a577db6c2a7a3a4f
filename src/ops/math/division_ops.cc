// Quotients, remainders and reciprocals.
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"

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

}  // namespace

void RegisterDivisionOps(OpRegistry& registry) {
  const auto quotient = [](auto x, auto y) { return Quotient(x, y); };
  AddBinary(registry, "Div", kWideNumbers, quotient);
  AddBinary(registry, "RealDiv", kInexact, quotient);
  AddBinary(registry, "DivNoNan", kInexact,
            []<class T>(T x, T y) { return y == T{} ? T{} : Divide(x, y); });
  AddBinary(registry, "Xdivy", kInexact,
            []<class T>(T x, T y) { return x == T{} ? T{} : Divide(x, y); });
  AddBinary(registry, "FloorDiv", kWideReals, [](auto x, auto y) { return FloorQuotient(x, y); });
  AddBinary(registry, "TruncateDiv", kWideReals,
            [](auto x, auto y) { return TruncatedQuotient(x, y); });
  AddBinary(registry, "FloorMod", kScalarFloats + kWideIntegers,
            [](auto x, auto y) { return FloorRemainder(x, y); });
  for (const char* name : {"Mod", "TruncateMod"}) {
    AddBinary(registry, name, kScalarFloats + kIndices,
              [](auto x, auto y) { return Remainder(x, y); });
  }
  for (const char* name : {"Reciprocal", "Inv"}) {
    AddUnary(registry, name, kInexact, []<class T>(T x) { return Divide(Constant<T>(1), x); });
  }
  for (const char* name : {"ReciprocalGrad", "InvGrad"}) {
    AddPairwise(registry, name, kInexact,
                []<class T>(T y, T dy) { return dy == T{} ? T{} : -dy * Conj(y) * Conj(y); });
  }
}

}  // namespace tensorloom
