// Ops that read, write or keep diagonals. The first version of each Matrix* op has no input `k`,
// and works on the main diagonal.
#include "base/edition.h"
#include "compute/fill.h"
#include "compute/strided_copy.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/moves.h"
#include "gpu/placed.h"
#include "ops/array/diagonal_band.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/array/strided_read.h"

namespace tensorloom {
namespace {

void DiagShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "diagonal");
  c.SetOutput(0, c.input(0).Concat(c.input(0)));
}

void DiagKernel(KernelContext& c) {
  const Tensor& diagonal = c.input(0);
  const auto size = static_cast<int64_t>(diagonal.size());
  StridedCopy(diagonal.element_size(), {size}, diagonal.data(), {1},
              c.AllocateZeros(0).mutable_data(), {size + 1});
}

void DiagGradient(GradientContext& c) { c.Set(0, Emit("DiagPart", {c.upstream()})); }

void DiagPartShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  if (!input.has_rank()) return;
  TL_REQUIRE(input.rank() > 0 && input.rank() % 2 == 0,
             "input must have an even, positive rank, but has shape ", input);
  const int half = input.rank() / 2;
  c.SetOutput(0,
              MergeShapes(input.Slice(0, half), input.Slice(half), "The two halves of the axes"));
}

void DiagPartKernel(KernelContext& c) {
  const int64_t size = c.output_shape(0).num_elements();
  c.SetOutput(0, ReadStrided(c.input(0), 0, {size}, {size + 1}, c.output_shape(0)));
}

void DiagPartGradient(GradientContext& c) { c.Set(0, Emit("Diag", {c.upstream()})); }

std::optional<DiagonalBand> KnownBand(const ShapeContext& c, int k) {
  if (k >= c.num_inputs()) return DiagonalBand();
  if (c.value(k) == nullptr) return std::nullopt;
  return DiagonalBand::Of(*c.value(k));
}

DiagonalBand BandOf(const KernelContext& c, int k) {
  return k < c.num_inputs() ? DiagonalBand::Of(c.input(k)) : DiagonalBand();
}

// Output 0, filled with the padding value, which is the last input if there is one.
Tensor& AllocatePadded(KernelContext& c) {
  if (c.num_inputs() == 1) return c.AllocateZeros(0);
  Tensor& output = c.Allocate(0);
  FillElements(output.mutable_data(), output.size(), c.inputs().back().data(),
               output.element_size());
  return output;
}

void MatrixDiagShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, "diagonal");
  for (int i = 2; i < c.num_inputs(); ++i) c.RequireScalar(i);
  const std::optional<DiagonalBand> band = KnownBand(c, 1);
  if (!band || !c.input(0).has_rank()) return;
  const std::optional<int64_t> rows = c.num_inputs() == 1 ? -1 : c.IntValue(2);
  const std::optional<int64_t> columns = c.num_inputs() == 1 ? -1 : c.IntValue(3);
  const Shape packed = rows && columns ? c.input(0) : c.input(0).WithDim(-1, kUnknownDim);
  c.SetOutput(0, band->MatricesShape(packed, rows.value_or(-1), columns.value_or(-1)));
}

void MatrixDiagKernel(KernelContext& c) {
  UnpackDiagonals(BandOf(c, 1), c.attrs(), c.input(0), AllocatePadded(c));
}

void MatrixDiagPartShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(2, "input");
  if (c.num_inputs() > 1) c.RequireScalar(2);
  if (const auto band = KnownBand(c, 1)) c.SetOutput(0, band->PackedShape(c.input(0)));
}

void MatrixDiagPartKernel(KernelContext& c) {
  PackDiagonals(BandOf(c, 1), c.attrs(), c.input(0), AllocatePadded(c));
}

void MatrixSetDiagShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(2, "input");
  c.SetOutput(0, c.input(0));
  const std::optional<DiagonalBand> band = KnownBand(c, 2);
  if (!band) return;
  const Shape expected = band->PackedShape(c.input(0));
  TL_REQUIRE(c.input(1).IsCompatibleWith(expected), "diagonal must have shape ", expected,
             " for matrices of shape ", c.input(0), ", but has shape ", c.input(1));
}

void MatrixSetDiagKernel(KernelContext& c) {
  UnpackDiagonals(BandOf(c, 2), c.attrs(), c.input(1), c.AllocateFrom(0, 0));
}

// Reads and writes the same diagonals as a forward op, whose input number `k` names them.
class SameDiagonals {
 public:
  SameDiagonals(const GradientContext& c, int k)
      : k_(k < c.num_inputs() ? c.input(k) : IntScalar(0)),
        attrs_{{"align", std::string(c.attrs().GetStringOr("align", "LEFT_LEFT"))}} {}

  Value Read(const Value& matrices) const {
    return Emit("MatrixDiagPartV3", {matrices, k_, ScalarLike(matrices, 0)}, attrs_);
  }
  Value Write(const Value& matrices, const Value& packed) const {
    return Emit("MatrixSetDiagV3", {matrices, packed, k_}, attrs_);
  }

 private:
  Value k_;
  Attrs attrs_;
};

void SetPaddingGradient(GradientContext& c) {
  const int last = c.num_inputs() - 1;
  if (last == 0 || !c.needs(last)) return;
  Values inputs = c.inputs();
  inputs[0] = ZerosLike(c.input(0));
  inputs[last] = ScalarLike(c.input(0), 1);
  const Value is_padding = Emit(c.op_name(), inputs, c.attrs().Pick({"align"}));
  c.Set(last, SumAll(c.upstream() * is_padding));
}

void MatrixDiagGradient(GradientContext& c) {
  if (c.needs(0)) c.Set(0, SameDiagonals(c, 1).Read(c.upstream()));
  SetPaddingGradient(c);
}

void MatrixDiagPartGradient(GradientContext& c) {
  if (c.needs(0)) c.Set(0, SameDiagonals(c, 1).Write(ZerosLike(c.input(0)), c.upstream()));
  SetPaddingGradient(c);
}

void MatrixSetDiagGradient(GradientContext& c) {
  const SameDiagonals diagonals(c, 2);
  if (c.needs(1)) c.Set(1, diagonals.Read(c.upstream()));
  if (c.needs(0)) c.Set(0, diagonals.Write(c.upstream(), ZerosLike(c.input(1))));
}

void BandPartShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(2, "input");
  for (int i = 1; i <= 2; ++i) {
    c.RequireScalar(i);
    const int64_t size = c.input(0).dim(i - 3);
    const int64_t kept = c.IntValue(i).value_or(-1);
    TL_REQUIRE(size == kUnknownDim || kept <= size, c.input_name(i), " = ", kept,
               " must be negative or at most ", size, " for matrices of shape ", c.input(0));
  }
  c.SetOutput(0, c.input(0));
}

void BandPartKernel(KernelContext& c) {
  const int64_t lower = c.input(1).ToInt("num_lower");
  const int64_t upper = c.input(2).ToInt("num_upper");
  if (IsPlacedOnGpu()) return gpu::KeepBand(c.input(0), lower, upper, c.Allocate(0));
  Tensor& output = c.AllocateFrom(0, 0);
  if (output.empty()) return;
  const int64_t rows = output.dim(-2);
  const int64_t columns = output.dim(-1);
  const auto width = static_cast<int64_t>(output.element_size());
  const std::byte* end = output.data() + output.size_in_bytes();
  for (std::byte* line = output.mutable_data(); line != end;) {
    for (int64_t row = 0; row < rows; ++row, line += columns * width) {
      const int64_t first = lower < 0 ? 0 : std::clamp<int64_t>(row - lower, 0, columns);
      const int64_t stop = upper < 0 ? columns : std::min(row + upper + 1, columns);
      std::fill(line, line + first * width, std::byte{0});
      std::fill(line + stop * width, line + columns * width, std::byte{0});
    }
  }
}

void BandPartGradient(GradientContext& c) {
  c.Set(0, Emit("MatrixBandPart", {c.upstream(), c.input(1), c.input(2)}));
}

}  // namespace

void RegisterDiagonalOps(OpRegistry& registry) {
  const auto add = [&](std::string_view name, ShapeFunction shape, KernelFunction kernel,
                       GradientFunction gradient) -> OpEntry& {
    return registry.Add(name).SetShape(shape).SetKernel(kernel).SetGradient(gradient);
  };
  add("MatrixBandPart", BandPartShape, BandPartKernel, BandPartGradient).SetGpu(GpuCopies(0b110));
  if (kLite) return;
  add("Diag", DiagShape, DiagKernel, DiagGradient);
  add("DiagPart", DiagPartShape, DiagPartKernel, DiagPartGradient);
  for (const char* version : {"", "V2", "V3"}) {
    add(StrCat("MatrixDiag", version), MatrixDiagShape, MatrixDiagKernel, MatrixDiagGradient);
    add(StrCat("MatrixDiagPart", version), MatrixDiagPartShape, MatrixDiagPartKernel,
        MatrixDiagPartGradient);
    add(StrCat("MatrixSetDiag", version), MatrixSetDiagShape, MatrixSetDiagKernel,
        MatrixSetDiagGradient);
  }
}

}  // namespace tensorloom
