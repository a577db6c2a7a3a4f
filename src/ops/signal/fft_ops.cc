// Fourier transforms over the last one, two or three axes, of complex and of real signals.
#include "autodiff/gradient.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/known_ints.h"
#include "ops/array/strided_read.h"
#include "ops/signal/fourier.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

// What an op's name says, as in IRFFT2D.
struct Transform {
  explicit Transform(std::string_view op)
      : is_inverse(op.starts_with('I')),
        is_real(op.find('R') != std::string_view::npos),
        rank(op.ends_with('D') ? op[op.size() - 2] - '0' : 1),
        opposite(is_inverse ? std::string(op.substr(1)) : StrCat("I", op)) {}

  bool is_inverse;
  bool is_real;
  int rank;
  std::string opposite;
};

// The tables for each axis, innermost first.
struct Tables {
  explicit Tables(const Attrs& /*attrs*/) {}
  std::unique_ptr<Fourier> of_axis[3];
};

void ComplexFftShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(Transform(c.op_name()).rank, "input");
  UnchangedShape(c);
}

void RealFftShape(ShapeContext& c) {
  const Transform transform(c.op_name());
  const DType real = c.attrs().GetType("Treal");
  const DType complex = c.attrs().GetType("Tcomplex");
  TL_REQUIRE(SizeOf(complex) == 2 * SizeOf(real), "The spectrum of ", real, " cannot be ", complex);
  Shape shape = c.input(0);
  shape.RequireRankAtLeast(transform.rank, "input");
  MergeDims(c.InputWithRank(1, 1).dim(0), transform.rank, "The lengths in fft_length and the axes");
  const KnownInts lengths(c, 1);
  for (int axis = -transform.rank; axis < 0; ++axis) {
    const std::optional<int64_t> length = lengths[transform.rank + axis];
    if (!length) {
      shape = shape.WithDim(axis, kUnknownDim);
      continue;
    }
    TL_REQUIRE(*length >= 0, "fft_length must not be negative, but has ", *length);
    const int64_t bins = axis == -1 ? *length / 2 + 1 : *length;
    const int64_t needed = transform.is_inverse ? bins : *length;
    TL_REQUIRE(shape.dim(axis) <= 0 || shape.dim(axis) >= needed, "Axis ", axis, " of the input ",
               c.input(0), " must have a length of at least ", needed);
    shape = shape.WithDim(axis, transform.is_inverse || *length == 0 ? *length : bins);
  }
  c.SetOutput(0, std::move(shape));
}

// Transforms a complex128 tensor along an axis, counted from the end.
Tensor AlongAxis(const Tensor& input, int axis, bool is_inverse, Tables& tables) {
  const auto length = static_cast<size_t>(input.dim(axis));
  const auto inner =
      static_cast<size_t>(input.shape().Slice(input.rank() + axis + 1).num_elements());
  Fourier& fourier = Fourier::Kept(tables.of_axis[-1 - axis], length);
  const auto transform = [&](const Complex128* from, Complex128* to) {
    is_inverse ? fourier.Inverse(from, to) : fourier.Forward(from, to);
  };
  Tensor output(input.dtype(), input.shape());
  std::vector<Complex128> lines(inner == 1 ? 0 : 2 * length);
  for (size_t line = 0; line < input.size() / length; ++line) {
    const size_t first = line / inner * length * inner + line % inner;
    const Complex128* from = input.data<Complex128>() + first;
    Complex128* to = output.mutable_data<Complex128>() + first;
    if (inner == 1) {
      transform(from, to);
      continue;
    }
    for (size_t i = 0; i < length; ++i) lines[i] = from[i * inner];
    transform(lines.data(), &lines[length]);
    for (size_t i = 0; i < length; ++i) to[i * inner] = lines[length + i];
  }
  return output;
}

// From float64 rows to their complex128 spectra, or back, as the input's dtype says.
Tensor AlongRealAxis(const Tensor& input, int64_t signal_length, Tables& tables) {
  const bool is_inverse = IsComplex(input.dtype());
  const auto length = static_cast<size_t>(signal_length);
  const size_t bins = length / 2 + 1;
  Fourier& fourier = Fourier::Kept(tables.of_axis[0], length);
  Tensor output(is_inverse ? DType::kFloat64 : DType::kComplex128,
                input.shape().WithDim(-1, static_cast<int64_t>(is_inverse ? length : bins)));
  for (size_t row = 0; row < input.size() / (is_inverse ? bins : length); ++row) {
    if (is_inverse) {
      fourier.Inverse(input.data<Complex128>() + row * bins,
                      output.mutable_data<double>() + row * length);
    } else {
      fourier.Forward(input.data<double>() + row * length,
                      output.mutable_data<Complex128>() + row * bins);
    }
  }
  return output;
}

void FftKernel(KernelContext& c) {
  Tensor x = c.input(0);
  if (x.empty() || c.output_shape(0).num_elements() == 0) {
    c.AllocateZeros(0);
    return;
  }
  const Transform transform(c.op_name());
  Tables& tables = c.State<Tables>();
  const int64_t length = transform.is_real ? c.input(1).ToInts().back() : 0;
  if (transform.is_real) {
    const Shape used =
        c.output_shape(0).WithDim(-1, transform.is_inverse ? length / 2 + 1 : length);
    x = ReadStrided(x, 0, used.dims(), StridesOf(x.shape()), used);
  }
  x = Cast(x, IsComplex(x.dtype()) ? DType::kComplex128 : DType::kFloat64);
  if (transform.is_real && !transform.is_inverse) x = AlongRealAxis(x, length, tables);
  for (int axis = -transform.rank; axis < (transform.is_real ? -1 : 0); ++axis) {
    x = AlongAxis(x, axis, transform.is_inverse, tables);
  }
  if (transform.is_real && transform.is_inverse) x = AlongRealAxis(x, length, tables);
  c.SetOutput(0, Cast(x, c.output_type(0)));
}

Value Last(const Value& vector, int count) {
  return Emit("StridedSlice", {vector, IntVector({-count}), IntVector({0}), IntVector({1})},
              {{"end_mask", 1}});
}

Value ProductAs(const Value& lengths, DType dtype) {
  return CastTo(Emit("Prod", {lengths, IntScalar(0)}), dtype);
}

void ComplexFftGradient(GradientContext& c) {
  const Transform transform(c.op_name());
  const Value size = ProductAs(Last(ShapeOf(c.output()), transform.rank), c.output().dtype());
  const Value back = Emit(transform.opposite, {c.upstream()});
  c.Set(0, transform.is_inverse ? back / size : back * size);
}

// For each bin of a real signal's spectrum, how many of the whole spectrum's it stands for.
Value BinWeights(const Value& spectrum, const Value& lengths) {
  const Value count = Reshape(Last(ShapeOf(spectrum), 1), IntVector({}));
  const Value bins = Emit("Range", {IntScalar(0), count, IntScalar(1)});
  const Value is_mirrored = Emit("Sign", {Emit("FloorMod", {bins * 2, Last(lengths, 1)})});
  return CastTo(is_mirrored + 1, spectrum.dtype());
}

// The part of the input beyond fft_length was not used.
Value PadLike(const Value& gradient, const Value& input) {
  if (input.shape().is_known() && input.shape() == gradient.shape()) return gradient;
  const Value after = ShapeOf(input) - ShapeOf(gradient);
  return Emit("Pad", {gradient, Emit("Pack", {ZerosLike(after), after}, {{"axis", 1}})});
}

void RealFftGradient(GradientContext& c) {
  const Transform transform(c.op_name());
  const Value& lengths = c.input(1);
  const Attrs types = c.attrs().Pick({"Treal", "Tcomplex"});
  const Value size = ProductAs(lengths, types.GetType("Tcomplex"));
  Value gradient;
  if (transform.is_inverse) {
    const Value spectrum = Emit(transform.opposite, {c.upstream(), lengths}, types);
    gradient = spectrum * (BinWeights(spectrum, lengths) / size);
  } else {
    const Value spectrum = c.upstream() * (size / BinWeights(c.output(), lengths));
    gradient = Emit(transform.opposite, {spectrum, lengths}, types);
  }
  c.Set(0, PadLike(gradient, c.input(0)));
}

}  // namespace

void RegisterFftOps(OpRegistry& registry) {
  for (const char* name : {"FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D"}) {
    registry.Add(name)
        .SetShape(ComplexFftShape)
        .SetKernel(FftKernel)
        .SetGradient(ComplexFftGradient);
  }
  for (const char* name : {"RFFT", "RFFT2D", "RFFT3D", "IRFFT", "IRFFT2D", "IRFFT3D"}) {
    registry.Add(name).SetShape(RealFftShape).SetKernel(FftKernel).SetGradient(RealFftGradient);
  }
}

}  // namespace tensorloom
