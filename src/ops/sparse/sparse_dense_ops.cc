// Ops that make a sparse tensor dense, or combine it with a dense one.
#include "compute/add_scaled.h"
#include "compute/broadcast.h"
#include "compute/fill.h"
#include "compute/strided_copy.h"
#include "ops/array/gather.h"
#include "ops/array/scatter.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/array/strided_read.h"
#include "ops/math/elementwise.h"
#include "ops/sparse/sparse_tensor.h"

namespace tensorloom {
namespace {

// A scalar stands for one index into a vector, and a vector for several.
Shape AsIndexMatrix(const Shape& indices) {
  if (indices.is_scalar()) return {1, 1};
  return indices.rank() == 1 ? indices.Concat({1}) : indices;
}

void ToDenseShape(ShapeContext& c) {
  c.input(0).RequireRankAtMost(2, "sparse_indices");
  const Shape indices = AsIndexMatrix(c.input(0));
  MergeDims(indices.dim(1), c.InputWithRank(1, 1).dim(0),
            "The lengths of an index and of output_shape");
  TL_REQUIRE(c.input(2).is_scalar() || c.input(2).IsCompatibleWith({indices.dim(0)}),
             "sparse_values must be a scalar or have one element for each of the ", indices.dim(0),
             " indices, but has shape ", c.input(2));
  c.RequireScalar(3);
  c.SetOutput(0, c.ShapeValue(1));
}

void ToDenseKernel(KernelContext& c) {
  const Shape matrix = AsIndexMatrix(c.input(0).shape());
  const Coordinates indices(c.input(0).Reshaped(matrix));
  indices.RequireInside(c.output_shape(0).dims());
  if (c.attrs().GetBool("validate_indices")) indices.RequireIncreasing();
  Tensor& dense = c.Allocate(0);
  FillElements(dense.mutable_data(), dense.size(), c.input(3).data(), dense.element_size());
  const Shape all{matrix.dim(0)};
  const Tensor values =
      ReadStrided(c.input(2), 0, all.dims(), BroadcastStrides(c.input(2).shape(), 1), all);
  ScatterRows(ScatterMode::kUpdate, indices.Offsets(StridesOf(dense.shape())), values, dense);
}

void ToDenseGradient(GradientContext& c) {
  Value indices = c.input(0);
  if (indices.rank() != 2)
    indices = Reshape(indices, Fold("Pack", {IntScalar(-1), SizeOf(c.input(1))}));
  const Value picked = Emit("GatherNd", {c.upstream(), indices});
  if (c.needs(2)) c.Set(2, Unbroadcast(picked, c.input(2)));
  if (c.needs(3)) c.Set(3, SumAll(c.upstream()) - SumAll(picked));
}

void DenseAddShape(ShapeContext& c) {
  CheckSparseInput(c, 0);
  c.SetOutput(0, MergeShapes(c.ShapeValue(2), c.input(3), "The sparse and the dense operand"));
}

void DenseAddKernel(KernelContext& c) {
  const Coordinates indices(c.input(0));
  indices.RequireInside(c.output_shape(0).dims());
  ScatterRows(ScatterMode::kAdd, indices.Offsets(StridesOf(c.output_shape(0))), c.input(1),
              c.AllocateFrom(0, 3));
}

void DenseAddGradient(GradientContext& c) {
  if (c.needs(1)) c.Set(1, Emit("GatherNd", {c.upstream(), c.input(0)}));
  c.Set(3, c.raw_upstream());
}

void CwiseShape(ShapeContext& c) {
  c.SetOutput(0, {CheckSparseInput(c, 0).count});
  const Shape sparse = c.ShapeValue(2);
  TL_REQUIRE(BroadcastShapes(sparse, c.input(3)).IsCompatibleWith(sparse),
             "The dense operand, of shape ", c.input(3),
             ", must broadcast to the sparse one, of shape ", sparse);
}

// The op's name ends in that of the element-wise one.
void CwiseKernel(KernelContext& c) {
  const Coordinates indices(c.input(0));
  indices.RequireInside(c.input(2).ToInts());
  const Tensor& dense = c.input(3);
  const Tensor operands =
      TakeRows(dense.Reshaped({dense.shape().num_elements()}),
               indices.Offsets(BroadcastStrides(dense.shape(), static_cast<int>(indices.rank()))));
  const std::string_view op = c.op_name().substr(c.op_name().size() - 3);
  BroadcastRows(GetRow(op == "Add" ? "AddV2" : op, dense.dtype()), {&c.input(1), &operands},
                c.Allocate(0));
}

void CwiseGradient(GradientContext& c) {
  const Value& dense = c.input(3);
  const auto apply = [&](const char* op, const Value& values, const Value& operand) {
    return Emit(op, {c.input(0), values, c.input(2), operand});
  };
  Value for_values = c.upstream();
  Value for_operands = c.upstream();
  if (c.op_name().ends_with("Mul")) {
    for_values = apply("SparseDenseCwiseMul", c.upstream(), Conjugate(dense));
    for_operands = c.upstream() * Conjugate(c.input(1));
  } else if (c.op_name().ends_with("Div")) {
    for_values = apply("SparseDenseCwiseDiv", c.upstream(), Conjugate(dense));
    for_operands = -for_values * Conjugate(c.output());
  }
  c.Set(1, for_values);
  if (!c.needs(3)) return;
  const Value zeros = Emit("Fill", {ShapeOf(c.input(1)), IntScalar(0)});
  c.Set(3, SumAtPositions(for_operands, apply("SparseDenseCwiseAdd", zeros, PositionsOf(dense)),
                          dense));
}

void ProductShape(ShapeContext& c) {
  CheckSparseInput(c, 0);
  const Shape a = c.ShapeValue(2).WithRank(2, "The sparse operand");
  const Shape b = c.InputWithRank(3, 2);
  const int a_inner = c.attrs().GetBool("adjoint_a") ? 0 : 1;
  const int b_inner = c.attrs().GetBool("adjoint_b") ? 1 : 0;
  MergeDims(a.dim(a_inner), b.dim(b_inner), "The inner dimensions of a and b");
  c.SetOutput(0, {a.dim(1 - a_inner), b.dim(1 - b_inner)});
}

Tensor Conjugated(const Tensor& tensor) {
  if (!IsComplex(tensor.dtype())) return tensor;
  Tensor result = tensor.Clone();
  Dispatch(kComplexes, result.dtype(), [&]<class T>() {
    for (T& value : result.mutable_values<T>()) value = std::conj(value);
  });
  return result;
}

Tensor Adjoint(const Tensor& matrix) {
  const Shape shape{matrix.dim(1), matrix.dim(0)};
  return Conjugated(ReadStrided(matrix, 0, shape.dims(), {1, matrix.dim(1)}, shape));
}

// Each value adds a multiple of a row of b to a row of the product.
void ProductKernel(KernelContext& c) {
  Tensor& product = c.AllocateZeros(0);
  if (product.empty()) return;
  const Coordinates indices(c.input(0));
  indices.RequireInside(c.input(2).ToInts());
  const bool adjoint_a = c.attrs().GetBool("adjoint_a");
  const Tensor values = adjoint_a ? Conjugated(c.input(1)) : c.input(1);
  const Tensor b = c.attrs().GetBool("adjoint_b") ? Adjoint(c.input(3)) : c.input(3);
  const auto width = static_cast<size_t>(product.dim(1));
  const auto multiply = [&]<class T>() {
    for (size_t i = 0; i < indices.count(); ++i) {
      const auto row = static_cast<size_t>(indices[i][adjoint_a ? 1 : 0]);
      const auto inner = static_cast<size_t>(indices[i][adjoint_a ? 0 : 1]);
      AddScaled(b.data<T>() + inner * width, values.data<T>()[i],
                product.mutable_data<T>() + row * width, width);
    }
  };
  // Unsigned, so that overflow wraps.
  if (product.dtype() == DType::kInt32) return multiply.operator()<uint32_t>();
  Dispatch(kFloats + kComplexes, product.dtype(), multiply);
}

void ProductGradient(GradientContext& c) {
  const bool adjoint_a = c.attrs().GetBool("adjoint_a");
  const auto undo_adjoint_b = [&](const Value& matrix) {
    return c.attrs().GetBool("adjoint_b") ? Emit("ConjugateTranspose", {matrix, IntVector({1, 0})})
                                          : matrix;
  };
  if (c.needs(3)) {
    c.Set(3, undo_adjoint_b(Emit("SparseTensorDenseMatMul",
                                 {c.input(0), c.input(1), c.input(2), c.upstream()},
                                 {{"adjoint_a", !adjoint_a}})));
  }
  if (!c.needs(1)) return;
  const Values axes = EmitAll("Unpack", {c.input(0)}, {{"num", 2}, {"axis", 1}});
  const Value rows = GatherRows(c.upstream(), axes[adjoint_a ? 1 : 0]);
  const Value factors = GatherRows(undo_adjoint_b(c.input(3)), axes[adjoint_a ? 0 : 1]);
  const Value sums = ReduceSum(rows * Conjugate(factors), IntScalar(1));
  c.Set(1, adjoint_a ? Conjugate(sums) : sums);
}

}  // namespace

void RegisterSparseDenseOps(OpRegistry& registry) {
  registry.Add("SparseToDense")
      .SetShape(ToDenseShape)
      .SetKernel(ToDenseKernel)
      .SetGradient(ToDenseGradient);
  registry.Add("SparseTensorDenseAdd")
      .SetShape(DenseAddShape)
      .SetKernel(DenseAddKernel)
      .SetGradient(DenseAddGradient);
  for (const char* name : {"SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv"}) {
    registry.Add(name)
        .SetShape(CwiseShape)
        .SetKernel(CwiseKernel, Widen::kAll)
        .SetGradient(CwiseGradient);
  }
  registry.Add("SparseTensorDenseMatMul")
      .SetShape(ProductShape)
      .SetKernel(ProductKernel, Widen::kHalves)
      .SetGradient(ProductGradient);
}

}  // namespace tensorloom
