// Ops on the bits of integers, and the step from a float to its neighbour.
#include <algorithm>
#include <bit>
#include <cmath>

#include "base/edition.h"
#include "ops/math/elementwise.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

// As in TensorFlow, a shift is at least nothing and less than the whole width.
template <class T>
int ShiftCount(T count) {
  return static_cast<int>(std::clamp<T>(count, 0, sizeof(T) * 8 - 1));
}

void PopulationCountKernel(KernelContext& c) {
  const size_t width = c.input(0).element_size();
  const auto* bytes = c.input(0).data<uint8_t>();
  for (uint8_t& count : c.Allocate(0).mutable_values<uint8_t>()) {
    count = 0;
    for (size_t i = 0; i < width; ++i) count += std::popcount(*bytes++);
  }
}

void NextAfterGradient(GradientContext& c) {
  if (c.needs(0)) SetUnbroadcast(c, 0, c.raw_upstream());
  if (c.needs(1)) c.Set(1, ZerosLike(c.input(1)));
}

}  // namespace

void RegisterBitwiseOps(OpRegistry& registry) {
  const auto add_logic = [&](const char* name, auto function) {
    AddBinary(registry, name, kWrapping, function).SetNotDifferentiable();
  };
  add_logic("BitwiseAnd", [](auto x, auto y) { return x & y; });
  add_logic("BitwiseOr", [](auto x, auto y) { return x | y; });
  add_logic("BitwiseXor", [](auto x, auto y) { return x ^ y; });
  AddUnary(registry, "Invert", kWrapping, [](auto x) { return ~x; }).SetNotDifferentiable();
  const auto next_after = [](auto x, auto toward) { return std::nextafter(x, toward); };
  AddBinary(registry, "NextAfter", Types<As<float, float>, double>(), next_after)
      .SetGradient(NextAfterGradient);
  if (kLite) return;

  // Small integers are not widened, since the result depends on their width.
  const auto add_shift = [&](const char* name, auto function) {
    AddBinary(registry, name, kIntegers, function)
        .SetKernel(ElementwiseKernel)
        .SetNotDifferentiable();
  };
  add_shift("LeftShift", [](auto x, auto y) { return x << ShiftCount(y); });
  add_shift("RightShift", [](auto x, auto y) { return x >> ShiftCount(y); });

  registry.Add("PopulationCount")
      .SetShape(UnchangedShape)
      .SetKernel(PopulationCountKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
