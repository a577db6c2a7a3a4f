// Signs, magnitudes and rounding to whole numbers.
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"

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

}  // namespace

void RegisterRoundingOps(OpRegistry& registry) {
  AddUnary(registry, "Neg", kInexact + kWrapping, [](auto x) { return -x; });
  AddUnary(registry, "Abs", kWideReals, [](auto x) { return Magnitude(x); });
  AddUnary(registry, "Sign", kInexact + kIndices, [](auto x) { return Sign(x); });
  AddUnary(registry, "Floor", kFloats, [](auto x) { return math::Floor(x); });
  AddUnary(registry, "Ceil", kFloats, [](auto x) { return math::Ceil(x); });
  for (const char* name : {"Round", "Rint"}) {
    AddUnary(registry, name, kFloats + kIndices, [](auto x) { return RoundHalfToEven(x); });
  }
}

}  // namespace tensorloom
