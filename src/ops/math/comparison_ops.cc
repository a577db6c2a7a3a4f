// Element-wise ops that give bools: comparisons, tests of floats, and logic.
#include <limits>

#include "base/edition.h"
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"

namespace tensorloom {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool CanBroadcast(const Dims& a, const Dims& b) {
  for (size_t back = 1; back <= a.size() && back <= b.size(); ++back) {
    const int64_t x = a[a.size() - back];
    const int64_t y = b[b.size() - back];
    if (x != y && x != 1 && y != 1) return false;
  }
  return true;
}

// Without `incompatible_shape_error`, tensors that do not broadcast are simply unequal.
void EqualityShape(ShapeContext& c) {
  const Shape& x = c.input(0);
  const Shape& y = c.input(1);
  if (x.is_scalar() || y.is_scalar() || c.attrs().GetBool("incompatible_shape_error")) {
    return BroadcastShape(c);
  }
  if (!x.is_known() || !y.is_known()) return;
  c.SetOutput(0, CanBroadcast(x.dims(), y.dims()) ? BroadcastShapes(x, y) : Shape());
}

void EqualityKernel(KernelContext& c) {
  if (c.output_shape(0).rank() >= c.input(0).rank()) return ElementwiseKernel(c);
  c.SetOutput(0, Tensor::Scalar(c.op_name() == "NotEqual"));
}

template <class Op>
void AddEquality(OpRegistry& registry, const char* name, Op op) {
  AddBinary(registry, name, kInexact + kWrapping + kBools + kStrings, op)
      .SetShape(EqualityShape)
      .SetKernel(EqualityKernel, Widen::kAll)
      .SetNotDifferentiable();
}

void ApproximateEqualKernel(KernelContext& c) {
  const float tolerance = c.attrs().GetFloat("tolerance");
  const std::span<bool> results = c.Allocate(0).mutable_values<bool>();
  Dispatch(kFloats, c.input(0).dtype(), [&]<class T>() {
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = std::abs(c.input(0).data<T>()[i] - c.input(1).data<T>()[i]) <= tolerance;
    }
  });
}

}  // namespace

void RegisterComparisonOps(OpRegistry& registry) {
  AddEquality(registry, "Equal", [](auto x, auto y) { return x == y; });
  AddEquality(registry, "NotEqual", [](auto x, auto y) { return x != y; });
  AddBinary(registry, "Less", kWideReals, [](auto x, auto y) {
    return x < y;
  }).SetNotDifferentiable();
  AddBinary(registry, "LessEqual", kWideReals, [](auto x, auto y) {
    return x <= y;
  }).SetNotDifferentiable();
  AddBinary(registry, "Greater", kWideReals, [](auto x, auto y) {
    return x > y;
  }).SetNotDifferentiable();
  AddBinary(registry, "GreaterEqual", kWideReals, [](auto x, auto y) {
    return x >= y;
  }).SetNotDifferentiable();

  AddUnary(registry, "IsNan", kFloats, [](auto x) { return IsNan(x); }).SetNotDifferentiable();
  AddUnary(registry, "IsInf", kFloats, []<class T>(T x) {
    return math::Abs(x) == math::Constant<T>(kInfinity);
  }).SetNotDifferentiable();
  AddUnary(registry, "IsFinite", kFloats, []<class T>(T x) {
    return math::Abs(x) < math::Constant<T>(kInfinity);
  }).SetNotDifferentiable();

  AddBinary(registry, "LogicalAnd", kBools, [](bool x, bool y) {
    return x && y;
  }).SetNotDifferentiable();
  AddBinary(registry, "LogicalOr", kBools, [](bool x, bool y) {
    return x || y;
  }).SetNotDifferentiable();
  AddUnary(registry, "LogicalNot", kBools, [](bool x) { return !x; }).SetNotDifferentiable();
  if (kLite) return;
  registry.Add("ApproximateEqual")
      .SetShape(MatchingShape)
      .SetKernel(ApproximateEqualKernel, Widen::kHalves)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
