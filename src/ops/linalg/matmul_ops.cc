// Matrix products: MatMul and the versions of BatchMatMul.
#include <utility>

#include "base/extra_code.h"
#include "compute/gemm.h"
#include "compute/int8/product.h"
#include "compute/parallel.h"
#include "compute/plain_products.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/linalg/matmul_gpu.h"
#include "ops/linalg/packed_weights.h"
#include "ops/math/gradient_rules.h"
#include "ops/quantized/packed_level_weights.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

// MatMul transposes an operand; BatchMatMul takes its adjoint, which also conjugates.
struct Transposes {
  explicit Transposes(const Attrs& attrs)
      : conjugates(attrs.Has("adj_x")),
        left(attrs.GetBool(conjugates ? "adj_x" : "transpose_a")),
        right(attrs.GetBool(conjugates ? "adj_y" : "transpose_b")) {}

  bool conjugates;
  bool left;
  bool right;
};

// The last two dimensions of the product of two stacks of matrices.
Shape MatrixProductShape(ShapeContext& c) {
  const Transposes& transposes = c.State<Transposes>();
  const Shape& left = c.input(0);
  const Shape& right = c.input(1);
  left.RequireRankAtLeast(2, "The left operand");
  right.RequireRankAtLeast(2, "The right operand");
  const int64_t left_depth = left.dim(transposes.left ? -2 : -1);
  const int64_t right_depth = right.dim(transposes.right ? -1 : -2);
  TL_REQUIRE(left_depth == right_depth || left_depth == kUnknownDim || right_depth == kUnknownDim,
             "Matrix size-incompatible: ", left, transposes.left ? " transposed" : "", " has ",
             left_depth, " columns, but ", right, transposes.right ? " transposed" : "", " has ",
             right_depth, " rows");
  return {left.dim(transposes.left ? -1 : -2), right.dim(transposes.right ? -2 : -1)};
}

void MatMulShape(ShapeContext& c) {
  c.InputWithRank(0, 2);
  c.InputWithRank(1, 2);
  c.SetOutput(0, MatrixProductShape(c));
}

void BatchMatMulShape(ShapeContext& c) {
  const Shape matrix = MatrixProductShape(c);
  const Shape batch =
      MergeShapes(c.input(0).Slice(0, -2), c.input(1).Slice(0, -2), "The batch dimensions");
  c.SetOutput(0, batch.Concat(matrix));
}

void BroadcastBatchMatMulShape(ShapeContext& c) {
  const Shape matrix = MatrixProductShape(c);
  c.SetOutput(0, BroadcastShapes(c.input(0).Slice(0, -2), c.input(1).Slice(0, -2)).Concat(matrix));
}

// One side of a product: a stack of matrices, none of them empty.
struct Operand {
  Operand(Tensor stack, bool transposed)
      : tensor(std::move(stack)),
        transposed(transposed),
        rows(static_cast<size_t>(tensor.dim(transposed ? -1 : -2))),
        columns(static_cast<size_t>(tensor.dim(transposed ? -2 : -1))) {}

  bool is_single() const { return tensor.size() == rows * columns; }

  // The offset of the matrix that broadcasts to matrix `index` of the result.
  size_t OffsetFor(size_t index, const Shape& result) const {
    size_t offset = 0;
    size_t stride = rows * columns;
    for (int axis = -3; axis >= -tensor.rank(); --axis) {
      const auto size = static_cast<size_t>(tensor.dim(axis));
      offset += index % size * stride;
      stride *= size;
      index /= static_cast<size_t>(result.dim(axis));
    }
    return offset;
  }

  template <class T>
  MatrixView<T> Matrix(size_t offset) const {
    return MatrixView<T>::Dense(tensor.data<T>() + offset, rows, columns, transposed);
  }

  Tensor tensor;
  bool transposed;
  size_t rows;
  size_t columns;
};

Tensor Conjugated(const Tensor& tensor) {
  Tensor conjugate = tensor.Clone();
  Dispatch(kComplexes, tensor.dtype(), [&]<class T>() {
    for (T& value : conjugate.mutable_values<T>()) value = std::conj(value);
  });
  return conjugate;
}

DType TypeOfSums(const KernelContext& c) {
  return IsSmallInteger(c.output_type(0)) ? DType::kInt32 : c.output_type(0);
}

bool MultipliesLevels(KernelContext& c) {
  const Tensor &left = c.input(0), &right = c.input(1);
  if (left.dtype() != DType::kInt8 || right.dtype() != DType::kInt8 ||
      TypeOfSums(c) != DType::kInt32 || c.State<Transposes>().left || !has_extra_code) {
    return false;
  }
  // Each matrix of a stack is packed for just the one product, which must repay that.
  constexpr int64_t kFewestRows = 4, kFewestWeights = 256;
  const int64_t weights = right.dim(-2) * right.dim(-1);
  return std::cmp_equal(weights, right.size()) ||
         (left.dim(-2) >= kFewestRows && weights >= kFewestWeights);
}

// BatchMatMulV3's operands may be narrower than its result.
Operand ReadOperand(KernelContext& c, int index, bool transposed) {
  Tensor tensor = MultipliesLevels(c) ? c.input(index) : Cast(c.input(index), TypeOfSums(c));
  if (transposed && c.State<Transposes>().conjugates && IsComplex(tensor.dtype())) {
    tensor = Conjugated(tensor);
  }
  return {std::move(tensor), transposed};
}

// `count` products, each of which fills the next matrix of `result`.
void MultiplyFloats(const Operand& left, const Operand& right, size_t count, Tensor& result) {
  const bool is_worth_keeping =
      right.is_single() && GemmPacksRight(left.rows, left.columns, right.columns);
  const Ref<PackedWeights> packed = is_worth_keeping
                                        ? PackedIfReused(right.tensor, right.Matrix<float>(0))
                                        : Ref<PackedWeights>();
  float* products = result.mutable_data<float>();
  const auto multiply = [&](size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) {
      const auto rows = left.Matrix<float>(left.OffsetFor(index, result.shape()));
      const ResultMatrix product = {products + index * left.rows * right.columns, right.columns};
      if (packed) {
        Gemm(rows, packed->groups.front(), product);
      } else {
        Gemm(rows, right.Matrix<float>(right.OffsetFor(index, result.shape())), product);
      }
    }
  };
  // With few products, the threads share each of them instead.
  if (count < 2 * ThreadCount()) return multiply(0, count);
  ParallelFor(count, Work::MultiplyAdds(uint64_t{result.size()} * left.columns), multiply);
}

void MultiplyLevels(const Operand& left, const Operand& right, size_t count, Tensor& result) {
  for (size_t index = 0; index < count; ++index) {
    const uint8_t* rows = left.tensor.data<uint8_t>() + left.OffsetFor(index, result.shape());
    const auto matrix = right.Matrix<uint8_t>(right.OffsetFor(index, result.shape()));
    MultiplyToInts(LevelRows::Dense(rows, left.rows, left.columns, {}),
                   PackLevelWeights(right.tensor, matrix, {})->groups[0],
                   result.mutable_data<int32_t>() + index * left.rows * right.columns);
  }
}

void Multiply(KernelContext& c, Tensor& result) {
  const Transposes& transposes = c.State<Transposes>();
  Operand left = ReadOperand(c, 0, transposes.left);
  const Operand right = ReadOperand(c, 1, transposes.right);
  // A stack times one matrix is a single tall product.
  if (right.is_single() && !left.transposed) left.rows = left.tensor.size() / left.columns;

  const size_t matrix_size = left.rows * right.columns;
  const size_t count = result.size() / matrix_size;
  if (MultipliesLevels(c)) return MultiplyLevels(left, right, count, result);
  Dispatch(kWideNumbers, result.dtype(), [&]<class Element>() {
    using T = Wrapping<Element>;
    if constexpr (std::is_same_v<T, float>) {
      MultiplyFloats(left, right, count, result);
    } else {
      for (size_t index = 0; index < count; ++index) {
        PlainProduct(left.Matrix<T>(left.OffsetFor(index, result.shape())),
                     right.Matrix<T>(right.OffsetFor(index, result.shape())),
                     result.mutable_data<T>() + index * matrix_size);
      }
    }
  });
}

void MatMulKernel(KernelContext& c) {
  if (c.input(0).empty() || c.input(1).empty()) {
    c.AllocateZeros(0);
    return;
  }
  Tensor sums(TypeOfSums(c), c.output_shape(0));
  Multiply(c, sums);
  c.SetOutput(0, Cast(sums, c.output_type(0)));
}

// The gradient of operand `index`, before any broadcast is undone. `other` is the other operand,
// conjugated unless the product's own flags do that.
Value OperandGradient(GradientContext& c, int index, const Value& other) {
  const Transposes& flips = c.State<Transposes>();
  const auto product = [&](const Value& a, bool flip_a, const Value& b, bool flip_b) {
    if (flips.conjugates)
      return Emit("BatchMatMulV2", {a, b}, {{"adj_x", flip_a}, {"adj_y", flip_b}});
    return Emit("MatMul", {a, b}, {{"transpose_a", flip_a}, {"transpose_b", flip_b}});
  };
  const Value& g = c.upstream();
  if (index == 0) {
    return flips.left ? product(other, flips.right, g, true)
                      : product(g, false, other, !flips.right);
  }
  return flips.right ? product(g, true, other, flips.left) : product(other, !flips.left, g, false);
}

void MatMulGradient(GradientContext& c) {
  for (const int i : {0, 1}) {
    if (c.needs(i)) c.Set(i, OperandGradient(c, i, Conjugate(c.input(1 - i))));
  }
}

// A matrix that multiplies a whole stack gets its gradient from one deep product, with no stack of
// products to sum. Absent if the right operand is not known to be such a matrix.
Value SharedMatrixGradient(GradientContext& c, const Value& stack) {
  const Transposes& flips = c.State<Transposes>();
  const Shape& matrix = c.input(1).shape();
  if (flips.left || matrix.rank() != 2 || matrix.num_elements() <= 0) return {};
  const Value x = Reshape(stack, IntVector({-1, matrix.dim(flips.right ? 1 : 0)}));
  const Value g = Reshape(c.upstream(), IntVector({-1, matrix.dim(flips.right ? 0 : 1)}));
  return Emit("BatchMatMulV2", {flips.right ? g : x, flips.right ? x : g}, {{"adj_x", true}});
}

void BatchMatMulGradient(GradientContext& c) {
  for (const int i : {0, 1}) {
    if (!c.needs(i)) continue;
    const Value other = CastTo(c.input(1 - i), c.output().dtype());
    Value gradient = i == 1 ? SharedMatrixGradient(c, other) : Value();
    if (!gradient) {
      gradient = Unbroadcast(OperandGradient(c, i, other), c.input(i),
                             other.shape().Slice(0, -2).Concat({1, 1}));
    }
    c.Set(i, CastTo(gradient, c.input(i).dtype()));
  }
}

}  // namespace

void RegisterMatmulOps(OpRegistry& registry) {
  registry.Add("MatMul")
      .SetShape(MatMulShape)
      .SetKernel(MatMulKernel, Widen::kHalves)
      .SetGradient(MatMulGradient)
      .SetGpu(kGpuMatMul);
  const auto add_batch = [&](const char* name, ShapeFunction shape) {
    registry.Add(name)
        .SetShape(shape)
        .SetKernel(MatMulKernel, Widen::kHalves)
        .SetGradient(BatchMatMulGradient)
        .SetGpu(kGpuMatMul);
  };
  add_batch("BatchMatMul", BatchMatMulShape);
  add_batch("BatchMatMulV2", BroadcastBatchMatMulShape);
  add_batch("BatchMatMulV3", BroadcastBatchMatMulShape);
}

}  // namespace tensorloom
