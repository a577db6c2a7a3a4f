// Building complex numbers, and taking them apart.
#include "ops/math/element_math.h"
#include "ops/math/elementwise.h"
#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

void RequireSamePrecision(DType real, DType complex) {
  TL_REQUIRE(SizeOf(complex) == 2 * SizeOf(real), "The parts of a ", complex, " cannot be ", real);
}

void ComplexShape(ShapeContext& c) {
  RequireSamePrecision(c.input_type(0), c.output_type(0));
  BroadcastShape(c);
}

template <class T>
void JoinPartsRow(const RowInput* inputs, void* output, size_t size) {
  const auto* real = static_cast<const T*>(inputs[0].data);
  const auto* imaginary = static_cast<const T*>(inputs[1].data);
  for (size_t i = 0; i < size; ++i) {
    static_cast<std::complex<T>*>(output)[i] = {real[inputs[0].is_scalar ? 0 : i],
                                                imaginary[inputs[1].is_scalar ? 0 : i]};
  }
}

void ComplexKernel(KernelContext& c) {
  RunRows(c, c.input(0).dtype() == DType::kFloat32 ? JoinPartsRow<float> : JoinPartsRow<double>,
          {&c.input(0), &c.input(1)});
}

void PartShape(ShapeContext& c) {
  RequireSamePrecision(c.output_type(0), c.input_type(0));
  UnchangedShape(c);
}

double RealPart(double real, double /*imaginary*/) { return real; }
double ImaginaryPart(double /*real*/, double imaginary) { return imaginary; }
double Angle(double real, double imaginary) { return std::atan2(imaginary, real); }

double Magnitude(double real, double imaginary) {
  const double square = real * real + imaginary * imaginary;
  // The slow function is needed only where the square overflows or underflows.
  return square > 1e-280 && square < 1e280 ? std::sqrt(square) : std::hypot(real, imaginary);
}

template <double (*kPart)(double, double)>
void PartKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  Dispatch(kFloats, output.dtype(), [&]<class T>() {
    const T* parts = c.input(0).data<T>();
    for (T& result : output.mutable_values<T>()) {
      result = static_cast<T>(kPart(parts[0], parts[1]));
      parts += 2;
    }
  });
}

void ComplexGradient(GradientContext& c) {
  for (const int i : {0, 1}) {
    if (!c.needs(i)) continue;
    SetUnbroadcast(c, i,
                   Emit(i == 0 ? "Real" : "Imag", {c.upstream()}, {{"Tout", c.input(i).dtype()}}));
  }
}

Value RealUpstream(GradientContext& c) { return CastTo(c.upstream(), c.input(0).dtype()); }

Value ImaginaryUpstream(GradientContext& c) {
  return Emit("Complex", {ScalarLike(c.output(), 0), c.upstream()}, {{"Tout", c.input(0).dtype()}});
}

void ComplexAbsGradient(GradientContext& c) {
  const Value scale = Emit("DivNoNan", {c.upstream(), c.output()});
  c.Set(0, c.input(0) * CastTo(scale, c.input(0).dtype()));
}

}  // namespace

void RegisterComplexOps(OpRegistry& registry) {
  registry.Add("Complex")
      .SetShape(ComplexShape)
      .SetKernel(ComplexKernel)
      .SetGradient(ComplexGradient);
  const auto add_part = [&](const char* name, KernelFunction kernel, GradientFunction gradient) {
    registry.Add(name).SetShape(PartShape).SetKernel(kernel).SetGradient(gradient);
  };
  add_part("Real", PartKernel<RealPart>, [](GradientContext& c) { c.Set(0, RealUpstream(c)); });
  add_part("Imag", PartKernel<ImaginaryPart>,
           [](GradientContext& c) { c.Set(0, ImaginaryUpstream(c)); });
  add_part("Angle", PartKernel<Angle>,
           [](GradientContext& c) { c.Set(0, ImaginaryUpstream(c) / Conjugate(c.input(0))); });
  add_part("ComplexAbs", PartKernel<Magnitude>, ComplexAbsGradient);
  AddUnary(registry, "Conj", kComplexes, [](auto x) {
    return math::Conj(x);
  }).SetGradient([](GradientContext& c) { c.Set(0, c.raw_upstream().Map(Conjugate)); });
}

}  // namespace tensorloom
