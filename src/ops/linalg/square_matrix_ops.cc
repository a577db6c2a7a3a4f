// Determinants, inverses, linear systems and Cholesky factors, of stacks of square matrices.
#include <algorithm>
#include <cmath>

#include "compute/strided_copy.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/strided_read.h"
#include "ops/linalg/factorizations.h"
#include "ops/math/gradient_rules.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

constexpr Types<double, Complex128> kPrecise;

// Checks input 0, and gives all that is known of its shape.
Shape SquareStack(const ShapeContext& c) {
  const Shape& stack = c.input(0);
  stack.RequireRankAtLeast(2, "A stack of matrices");
  const int64_t size = MergeDims(stack.dim(-2), stack.dim(-1), "The sides of a square matrix");
  return stack.WithDim(-2, size).WithDim(-1, size);
}

void SquareStackShape(ShapeContext& c) { c.SetOutput(0, SquareStack(c)); }

void DeterminantShape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, SquareStack(c).Slice(0, -2));
}

void SolveShape(ShapeContext& c) {
  const Shape matrix = SquareStack(c);
  const Shape& sides = c.input(1);
  sides.RequireRankAtLeast(2, "rhs");
  const int64_t rows = MergeDims(matrix.dim(-1), sides.dim(-2), "The rows of matrix and rhs");
  const Shape batch =
      c.op_name() == "MatrixSolve"
          ? MergeShapes(matrix.Slice(0, -2), sides.Slice(0, -2), "The batch dimensions")
          : BroadcastShapes(matrix.Slice(0, -2), sides.Slice(0, -2));
  c.SetOutput(0, batch.Concat({rows, sides.dim(-1)}));
}

Tensor Precise(const Tensor& tensor) {
  return Cast(tensor, IsComplex(tensor.dtype()) ? DType::kComplex128 : DType::kFloat64);
}

Tensor BroadcastTo(const Tensor& tensor, const Shape& shape) {
  return ReadStrided(tensor, 0, shape.dims(), BroadcastStrides(tensor.shape(), shape.rank()),
                     shape);
}

void DeterminantKernel(KernelContext& c) {
  const Tensor stack = Precise(c.input(0));
  const auto size = static_cast<size_t>(stack.dim(-1));
  const bool keeps_log = c.num_outputs() == 2;
  Tensor signs(stack.dtype(), c.output_shape(0));
  Tensor logs(DType::kFloat64, c.output_shape(0));
  Dispatch(kPrecise, stack.dtype(), [&]<class T>() {
    for (size_t i = 0; i < signs.size(); ++i) {
      const SquareMatrix<T> matrix(stack.data<T>() + i * size * size, size);
      const auto [sign, log] = size == 0 ? LogDeterminant<T>{1, 0} : matrix.Determinant();
      signs.mutable_data<T>()[i] = keeps_log ? sign : sign * std::exp(log);
      logs.mutable_data<double>()[i] = log;
    }
  });
  c.SetOutput(0, Cast(signs, c.output_type(0)));
  if (keeps_log) c.SetOutput(1, Cast(logs, c.output_type(1)));
}

// Solves input 0 for the right-hand sides, which broadcast to the output's shape.
void SolveFor(KernelContext& c, const Tensor& sides) {
  const Shape& shape = c.output_shape(0);
  Tensor solutions = BroadcastTo(Precise(sides), shape).Clone();
  if (!solutions.empty()) {
    const Tensor stack = BroadcastTo(Precise(c.input(0)), shape.WithDim(-1, shape.dim(-2)));
    const auto size = static_cast<size_t>(shape.dim(-2));
    const auto columns = static_cast<size_t>(shape.dim(-1));
    const Attrs& attrs = c.attrs();
    Dispatch(kPrecise, stack.dtype(), [&]<class T>() {
      for (size_t i = 0; i * size * size < stack.size(); ++i) {
        const SquareMatrix<T> matrix(stack.data<T>() + i * size * size, size,
                                     attrs.GetBool("adjoint"));
        T* solution = solutions.mutable_data<T>() + i * size * columns;
        if (attrs.Has("lower")) {
          matrix.SolveTriangular(attrs.GetBool("lower"), solution, columns);
        } else if (!matrix.Solve(solution, columns)) {
          FailInvalid("Input matrix ", i, " is not invertible");
        }
      }
    });
  }
  c.SetOutput(0, Cast(solutions, c.output_type(0)));
}

void SolveKernel(KernelContext& c) { SolveFor(c, c.input(1)); }

void InverseKernel(KernelContext& c) {
  const Tensor& stack = c.input(0);
  if (stack.empty()) return ForwardKernel(c);
  Tensor identity = Tensor::Zeros(DType::kFloat64, stack.shape().Slice(-2));
  const auto step = static_cast<size_t>(stack.dim(-1)) + 1;
  for (size_t i = 0; i < identity.size(); i += step) identity.mutable_data<double>()[i] = 1;
  SolveFor(c, Cast(identity, stack.dtype()));
}

// As in TensorFlow, a matrix that is not positive definite gives NaN rather than an error.
void CholeskyKernel(KernelContext& c) {
  const Tensor stack = Precise(c.input(0));
  const auto size = static_cast<size_t>(stack.dim(-1));
  Tensor factors = Tensor::Zeros(stack.dtype(), stack.shape());
  Dispatch(kPrecise, stack.dtype(), [&]<class T>() {
    for (size_t first = 0; first < stack.size(); first += size * size) {
      T* factor = factors.mutable_data<T>() + first;
      if (SquareMatrix<T>(stack.data<T>() + first, size).Cholesky(factor)) continue;
      for (size_t row = 0; row < size; ++row) std::fill_n(factor + row * size, row + 1, T(NAN));
    }
  });
  c.SetOutput(0, Cast(factors, c.output_type(0)));
}

Value Product(const Value& a, bool adjoint_a, const Value& b, bool adjoint_b) {
  return Emit("BatchMatMulV2", {a, b}, {{"adj_x", adjoint_a}, {"adj_y", adjoint_b}});
}

Value Adjoint(const Value& stack) {
  return Conjugate(Emit("Einsum", {stack}, {{"equation", "...ij->...ji"}}));
}

Value Band(const Value& stack, int below, int above) {
  return Emit("MatrixBandPart", {stack, IntScalar(below), IntScalar(above)});
}

void DeterminantGradient(GradientContext& c) {
  Value scale = c.num_outputs() == 2 ? c.upstream(1) : c.upstream() * c.output();
  for (int i = 0; i < 2; ++i) scale = Emit("ExpandDims", {scale, IntScalar(-1)});
  c.Set(0, scale * Emit("MatrixInverse", c.inputs(), {{"adjoint", true}}));
}

void InverseGradient(GradientContext& c) {
  const bool adjoint = c.attrs().GetBool("adjoint");
  const Value& inverse = c.output();
  c.Set(0, -Product(inverse, !adjoint, Product(c.upstream(), adjoint, inverse, !adjoint), false));
}

void SolveGradient(GradientContext& c) {
  const bool adjoint = c.attrs().GetBool("adjoint");
  Attrs attrs = c.attrs().Pick({"lower"});
  attrs.Set("adjoint", !adjoint);
  const Value sides = Emit(c.op_name(), {c.input(0), c.upstream()}, attrs);
  const auto set = [&](int index, const Value& gradient) {
    const Shape other = c.input(1 - index).shape().Slice(0, -2).Concat({1, 1});
    c.Set(index, Unbroadcast(gradient, c.input(index), other));
  };
  if (c.needs(1)) set(1, sides);
  if (!c.needs(0)) return;
  const Value full =
      -Product(adjoint ? c.output() : sides, false, adjoint ? sides : c.output(), true);
  if (!attrs.Has("lower")) return set(0, full);
  set(0, attrs.GetBool("lower") ? Band(full, -1, 0) : Band(full, 0, -1));
}

// The Hermitian part of L^-H M L^-1, where M is the lower triangle of L^H G with half its diagonal.
void CholeskyGradient(GradientContext& c) {
  const auto solve = [&](const Value& sides) {
    return Emit("MatrixTriangularSolve", {c.output(), sides}, {{"adjoint", true}});
  };
  const Value product = Product(c.output(), true, c.upstream(), false);
  const Value diagonal = Band(product, 0, 0);
  const Value whole = solve(Adjoint(solve(Band(product, -1, 0) - diagonal * 0.5)));
  c.Set(0, (whole + Adjoint(whole)) * 0.5);
}

}  // namespace

void RegisterSquareMatrixOps(OpRegistry& registry) {
  const auto add = [&](const char* name, ShapeFunction shape, KernelFunction kernel,
                       GradientFunction gradient) {
    registry.Add(name).SetShape(shape).SetKernel(kernel).SetGradient(gradient);
  };
  add("MatrixDeterminant", DeterminantShape, DeterminantKernel, DeterminantGradient);
  add("LogMatrixDeterminant", DeterminantShape, DeterminantKernel, DeterminantGradient);
  add("MatrixInverse", SquareStackShape, InverseKernel, InverseGradient);
  add("MatrixSolve", SolveShape, SolveKernel, SolveGradient);
  add("MatrixTriangularSolve", SolveShape, SolveKernel, SolveGradient);
  add("Cholesky", SquareStackShape, CholeskyKernel, CholeskyGradient);
}

}  // namespace tensorloom
