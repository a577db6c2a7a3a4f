// Sums, products, powers and extremes of tensors, element by element.
#include "compute/broadcast.h"
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"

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

double Power(double base, double exponent) { return std::pow(base, exponent); }

Complex128 Power(Complex128 base, Complex128 exponent) {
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

}  // namespace

void RegisterArithmeticOps(OpRegistry& registry) {
  const auto add = [](auto x, auto y) { return x + y; };
  AddBinary(registry, "Add", kNumbers, add).SetKernel(AddKernel, Widen::kAll);
  AddBinary(registry, "AddV2", kNumbers, add);
  registry.Add("AddN").SetShape(MatchingShape).SetKernel(AddNKernel, Widen::kAll);
  AddBinary(registry, "Sub", kNumbers, [](auto x, auto y) { return x - y; });
  AddBinary(registry, "Mul", kNumbers, [](auto x, auto y) { return x * y; });
  AddBinary(registry, "MulNoNan", kInexact,
            []<class T>(T x, T y) { return y == T{} ? T{} : x * y; });
  AddUnary(registry, "Square", kNumbers, [](auto x) { return x * x; });
  AddBinary(registry, "SquaredDifference", kNumbers,
            [](auto x, auto y) { return math::Conj(x - y) * (x - y); });
  AddBinary(registry, "Pow", kInexact + kIndices, [](auto x, auto y) { return Power(x, y); });
  AddBinary(registry, "Maximum", kWideReals, [](auto x, auto y) { return math::Max(x, y); });
  AddBinary(registry, "Minimum", kWideReals, [](auto x, auto y) { return math::Min(x, y); });
  AddElementwise(
      registry, "ClipByValue", ClipByValueShape,
      MakeRows<3>(kWideNumbers, [](auto x, auto low, auto high) { return Clip(x, low, high); }));
}

}  // namespace tensorloom
