// Running sums, products and log-sum-exps along one axis.
#include <cmath>
#include <cstddef>
#include <functional>

#include "autodiff/gradient.h"
#include "base/edition.h"
#include "compute/plain_products.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/math/reduction_gpu.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

struct ScanAttrs {
  explicit ScanAttrs(const Attrs& attrs)
      : exclusive(attrs.GetBool("exclusive")), reverse(attrs.GetBool("reverse")) {}

  bool exclusive;
  bool reverse;
};

void ScanShape(ShapeContext& c) {
  c.RequireScalar(1);
  const std::optional<int64_t> axis = c.IntValue(1);
  if (axis && c.input(0).has_rank()) NormalizeAxis(*axis, c.input(0).rank(), "scan axis");
  UnchangedShape(c);
}

// Scans `count` rows of `inner` elements, each `step` elements after the one before.
template <class T, class Combine>
void ScanRows(const T* from, T* to, size_t count, size_t inner, ptrdiff_t step) {
  std::copy_n(from, inner, to);
  if (inner == 1) {
    for (T total = *to; --count > 0;) *(to += step) = total = Combine()(total, *(from += step));
    return;
  }
  while (--count > 0) {
    const T* totals = to;
    from += step;
    to += step;
    for (size_t j = 0; j < inner; ++j) to[j] = Combine()(totals[j], from[j]);
  }
}

template <class T, class Combine>
void Scan(KernelContext& c, T identity) {
  const Tensor& x = c.input(0);
  T* output = c.Allocate(0).mutable_data<T>();
  if (x.empty()) return;
  const ScanAttrs& attrs = c.State<ScanAttrs>();
  const int axis = NormalizeAxis(c.input(1).ToInt("axis"), x.rank());
  const auto size = static_cast<size_t>(x.dim(axis));
  const auto inner = static_cast<size_t>(x.shape().Slice(axis + 1).num_elements());
  const ptrdiff_t step = static_cast<ptrdiff_t>(inner) * (attrs.reverse ? -1 : 1);
  for (size_t first = attrs.reverse ? (size - 1) * inner : 0; first < x.size();
       first += size * inner) {
    T* to = output + first;
    if (attrs.exclusive) {
      std::fill_n(to, inner, identity);
      if (size == 1) continue;
      to += step;
    }
    ScanRows<T, Combine>(x.data<T>() + first, to, attrs.exclusive ? size - 1 : size, inner, step);
  }
}

template <class Combine, int kIdentity>
void ArithmeticScanKernel(KernelContext& c) {
  Dispatch(kWideNumbers, c.output_type(0),
           [&]<class T>() { Scan<Wrapping<T>, Combine>(c, static_cast<Wrapping<T>>(kIdentity)); });
}

struct LogAddExp {
  template <class T>
  T operator()(T a, T b) const {
    if (a == b && std::isinf(a)) return a;
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
  }
};

void CumulativeLogsumexpKernel(KernelContext& c) {
  Dispatch(kFloats, c.output_type(0), [&]<class T>() { Scan<T, LogAddExp>(c, -INFINITY); });
}

// Scans along the op's axis, in the other direction.
Value ScanBack(const GradientContext& c, std::string_view op, const Value& x) {
  const ScanAttrs& attrs = c.State<ScanAttrs>();
  return Emit(op, {x, c.input(1)}, {{"exclusive", attrs.exclusive}, {"reverse", !attrs.reverse}});
}

void CumsumGradient(GradientContext& c) { c.Set(0, ScanBack(c, "Cumsum", c.upstream())); }

// As in TensorFlow, an element that is zero gets a gradient of zero.
void CumprodGradient(GradientContext& c) {
  c.Set(0, Emit("DivNoNan", {ScanBack(c, "Cumsum", c.output() * c.upstream()), c.input(0)}));
}

// The sums stay logarithms, so the positive and the negative part of the gradient go separately.
void CumulativeLogsumexpGradient(GradientContext& c) {
  const auto positive_part = [&](const Value& g) {
    const Value terms = Emit("SelectV2", {Emit("Greater", {g, ScalarLike(g, 0)}),
                                          Emit("Log", {g}) - c.output(), ScalarLike(g, -INFINITY)});
    return Emit("Exp", {ScanBack(c, c.op_name(), terms) + c.input(0)});
  };
  const Value gains = positive_part(c.upstream());
  c.Set(0, gains - positive_part(-c.upstream()));
}

}  // namespace

void RegisterScanOps(OpRegistry& registry) {
  const auto add = [&](const char* name, KernelFunction kernel,
                       GradientFunction gradient) -> OpEntry& {
    return registry.Add(name)
        .SetShape(ScanShape)
        .SetKernel(kernel, Widen::kAll)
        .SetGradient(gradient);
  };
  add("Cumsum", ArithmeticScanKernel<std::plus<>, 0>, CumsumGradient).SetGpu(kGpuScan);
  if (kLite) return;
  add("Cumprod", ArithmeticScanKernel<std::multiplies<>, 1>, CumprodGradient).SetGpu(kGpuScan);
  add("CumulativeLogsumexp", CumulativeLogsumexpKernel, CumulativeLogsumexpGradient);
}

}  // namespace tensorloom
