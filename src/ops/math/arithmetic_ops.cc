// Sums, products, powers and extremes of tensors, element by element.
#include "base/edition.h"
#include "compute/broadcast.h"
#include "ops/list/variant.h"
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"
#include "ops/math/elementwise_gpu.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

using math::F32x4;

constexpr auto kNumbers = kInexact + kWrapping;

// One input of two, as wide as the output.
Tensor BroadcastStrings(const Tensor& strings, const Shape& shape) {
  const auto copy = [](auto x, auto /*same*/) { return x; };
  Tensor result(DType::kString, shape);
  BroadcastRows(RowFor(MakeRows<2>(kStrings, copy), DType::kString), {&strings, &strings}, result);
  return result;
}

void AddKernel(KernelContext& c) {
  if (c.output_type(0) != DType::kString) return ElementwiseKernel(c);
  const Tensor heads = BroadcastStrings(c.input(0), c.output_shape(0));
  const Tensor tails = BroadcastStrings(c.input(1), c.output_shape(0));
  Tensor& output = c.Allocate(0);
  for (size_t i = 0; i < output.size(); ++i) {
    output.SetString(i,
                     StrCat(heads.data<std::string_view>()[i], tails.data<std::string_view>()[i]));
  }
}

void AddNKernel(KernelContext& c) {
  if (c.num_inputs() == 1) return c.SetOutput(0, c.input(0));
  if (c.output_type(0) == DType::kVariant) return c.SetOutput(0, SumVariants(c.inputs()));
  const RowFunction add = GetRow("AddV2", c.output_type(0));
  Tensor& sum = c.AllocateOver(0, {0, 1});
  BroadcastRows(add, {&c.input(0), &c.input(1)}, sum);
  for (const Tensor& term : c.inputs().subspan(2)) BroadcastRows(add, {&sum, &term}, sum);
}

template <class T>
T Power(T base, T exponent) {
  TL_REQUIRE(exponent >= 0, "Integers to negative integer powers are not allowed: ", base, " ** ",
             exponent);
  std::make_unsigned_t<T> result = 1;
  for (std::make_unsigned_t<T> factor = base; exponent != 0; exponent >>= 1, factor *= factor) {
    if ((exponent & 1) != 0) result *= factor;
  }
  return static_cast<T>(result);
}

[[maybe_unused]] double Power(double base, double exponent) { return std::pow(base, exponent); }

[[maybe_unused]] Complex128 Power(Complex128 base, Complex128 exponent) {
  return math::Exp(exponent * math::Log(base));
}

// Models mostly square, cube or take a root.
[[gnu::noinline]] F32x4 Power(F32x4 base, F32x4 exponent) {
  if (!simd::Any(exponent != 2)) return base * base;
  if (!simd::Any(exponent != 3)) return base * base * base;
  if (!simd::Any(exponent != 0.5F || base <= 0)) return simd::Sqrt(base);
  for (int lane = 0; lane < simd::kLanes; ++lane) base[lane] = std::pow(base[lane], exponent[lane]);
  return base;
}

template <class T>
T Clip(T x, T low, T high) {
  if constexpr (kIsComplex<T>) {
    return {Clip(x.real(), low.real(), high.real()), Clip(x.imag(), low.imag(), high.imag())};
  } else {
    return math::Max(math::Min(x, high), low);
  }
}

void ClipByValueShape(ShapeContext& c) {
  for (const int bound : {1, 2}) {
    TL_REQUIRE(c.input(bound).is_scalar() || c.input(bound).IsCompatibleWith(c.input(0)),
               c.input_name(bound), " must be a scalar or have the input's shape ", c.input(0),
               ", but has shape ", c.input(bound));
  }
  c.SetOutput(0, c.input(0));
}

void AddGradient(GradientContext& c) {
  for (const int i : {0, 1}) {
    if (c.needs(i)) SetUnbroadcast(c, i, c.raw_upstream());
  }
}

void AddNGradient(GradientContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.Set(i, c.raw_upstream());
}

// Input 0 gets `gradient`, and input 1 its negative.
void SetOpposite(GradientContext& c, const Gradient& gradient) {
  if (c.needs(0)) SetUnbroadcast(c, 0, gradient);
  if (c.needs(1)) c.Set(1, UnbroadcastInput(c, 1, gradient).Map([](const Value& g) { return -g; }));
}

// Input `scalar` scales the other, so only the rows that have a gradient matter.
void SparseScalingGradient(GradientContext& c, int scalar) {
  const int scaled = 1 - scalar;
  if (c.needs(scaled)) {
    const Value factor = Conjugate(c.input(scalar));
    c.Set(scaled, c.raw_upstream().Map([&](const Value& g) { return g * factor; }));
  }
  if (c.needs(scalar)) {
    const IndexedSlices& slices = c.raw_upstream().sparse();
    const Value rows = Emit("GatherV2", {c.input(scaled), slices.indices(), IntScalar(0)});
    c.Set(scalar, Unbroadcast(slices.values() * Conjugate(rows), c.input(scalar)));
  }
}

void MulGradient(GradientContext& c) {
  for (const int i : {0, 1}) {
    if (c.raw_upstream().is_sparse() && c.input(i).shape().is_scalar()) {
      return SparseScalingGradient(c, i);
    }
  }
  for (const int i : {0, 1}) {
    if (c.needs(i)) SetUnbroadcast(c, i, c.upstream() * Conjugate(c.input(1 - i)));
  }
}

void MulNoNanGradient(GradientContext& c) {
  if (c.needs(0)) SetUnbroadcast(c, 0, Emit("MulNoNan", {c.upstream(), c.input(1)}));
  if (c.needs(1)) SetUnbroadcast(c, 1, Emit("MulNoNan", {c.input(0), c.upstream()}));
}

void SquaredDifferenceGradient(GradientContext& c) {
  const Value difference = c.input(0) - c.input(1);
  SetOpposite(c, c.upstream() * 2 * difference);
}

void PowGradient(GradientContext& c) {
  const Value base = Conjugate(c.input(0));
  if (c.needs(0)) {
    const Value exponent = Conjugate(c.input(1));
    const Value lower = Emit("Pow", {base, exponent - 1});
    SetUnbroadcast(c, 0, c.upstream() * exponent * lower);
  }
  if (c.needs(1)) {
    // A base that has no logarithm gives the exponent a gradient of zero.
    const Value has_log =
        Emit(IsComplex(base.dtype()) ? "NotEqual" : "Greater", {base, ScalarLike(base, 0)});
    const Value log = Emit("Log", {Emit("SelectV2", {has_log, base, ScalarLike(base, 1)})});
    SetUnbroadcast(c, 1, c.upstream() * Conjugate(c.output()) * log);
  }
}

// For Maximum and Minimum. In a tie the first input gets it all.
void ChoiceGradient(GradientContext& c) {
  const Value is_first = Emit(c.op_name() == "Maximum" ? "GreaterEqual" : "LessEqual", c.inputs());
  for (const int i : {0, 1}) {
    if (c.needs(i)) SetUnbroadcast(c, i, Masked(c.upstream(), is_first, i == 0));
  }
}

void ClipByValueGradient(GradientContext& c) {
  const Value is_low = Emit("Less", {c.input(0), c.input(1)});
  const Value is_high = Emit("Greater", {c.input(0), c.input(2)});
  if (c.needs(0)) c.Set(0, Masked(c.upstream(), Emit("LogicalOr", {is_low, is_high}), false));
  if (c.needs(1)) SetUnbroadcast(c, 1, Masked(c.upstream(), is_low));
  if (c.needs(2)) SetUnbroadcast(c, 2, Masked(c.upstream(), is_high));
}

}  // namespace

void RegisterArithmeticOps(OpRegistry& registry) {
  const auto add = [](auto x, auto y) { return x + y; };
  AddBinary(registry, "Add", kNumbers, add)
      .SetKernel(AddKernel, Widen::kAll)
      .SetGradient(AddGradient);
  AddBinary(registry, "AddV2", kNumbers, add).SetGradient(AddGradient);
  registry.Add("AddN")
      .SetShape(MatchingShape)
      .SetKernel(AddNKernel, Widen::kAll)
      .SetGradient(AddNGradient)
      .SetGpu(kGpuAddN);
  AddBinary(registry, "Sub", kNumbers, [](auto x, auto y) {
    return x - y;
  }).SetGradient([](GradientContext& c) { SetOpposite(c, c.raw_upstream()); });
  AddBinary(registry, "Mul", kNumbers, [](auto x, auto y) {
    return x * y;
  }).SetGradient(MulGradient);
  AddUnary(registry, "Square", kNumbers, [](auto x) {
    return x * x;
  }).SetGradient([](GradientContext& c) { ChainByFactor(c, c.input(0) * 2); });
  AddBinary(registry, "SquaredDifference", kNumbers, [](auto x, auto y) {
    return math::Conj(x - y) * (x - y);
  }).SetGradient(SquaredDifferenceGradient);
  AddBinary(registry, "Pow", kInexact + kIndices, [](auto x, auto y) {
    return Power(x, y);
  }).SetGradient(PowGradient);
  AddBinary(registry, "Maximum", kWideReals, [](auto x, auto y) {
    return math::Max(x, y);
  }).SetGradient(ChoiceGradient);
  AddBinary(registry, "Minimum", kWideReals, [](auto x, auto y) {
    return math::Min(x, y);
  }).SetGradient(ChoiceGradient);
  AddElementwise(
      registry, "ClipByValue", ClipByValueShape,
      MakeRows<3>(kWideNumbers, [](auto x, auto low, auto high) { return Clip(x, low, high); }))
      .SetGradient(ClipByValueGradient);
  AddBinary(registry, "MulNoNan", kInexact, []<class T>(T x, T y) {
    return y == T{} ? T{} : x * y;
  }).SetGradient(MulNoNanGradient);
  if (kLite) return;
  registry.Add("AccumulateNV2")
      .SetShape(MatchingShape)
      .SetKernel(AddNKernel, Widen::kAll)
      .SetGradient(AddNGradient)
      .SetGpu(kGpuAddN);
}

}  // namespace tensorloom
