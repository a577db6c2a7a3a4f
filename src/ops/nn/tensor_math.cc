// Runs the row functions of registered ops over whole tensors.
#include "ops/nn/tensor_math.h"

#include "compute/broadcast.h"
#include "compute/strided_copy.h"
#include "gpu/placed.h"
#include "ops/array/strided_read.h"
#include "ops/linalg/packed_weights.h"
#include "ops/math/elementwise.h"
#include "tensor/cast.h"

namespace tensorloom {

Tensor Apply(std::string_view op, const Tensor& x) {
  Tensor result(x.dtype(), x.shape());
  BroadcastRows(GetRow(op, x.dtype()), {&x}, result);
  return result;
}

Tensor Apply(std::string_view op, const Tensor& x, const Tensor& y) {
  Tensor result(x.dtype(), BroadcastShapes(x.shape(), y.shape()));
  BroadcastRows(GetRow(op, x.dtype()), {&x, &y}, result);
  return result;
}

Tensor Apply(std::string_view op, const Tensor& x, double y) {
  return Apply(op, x, Cast(Tensor::Scalar(y), x.dtype()));
}

void ApplyInPlace(std::string_view op, Tensor& x) { BroadcastRows(GetRow(op, x.dtype()), {&x}, x); }

void ApplyInPlace(std::string_view op, Tensor& x, const Tensor& y) {
  BroadcastRows(GetRow(op, x.dtype()), {&x, &y}, x);
}

void ApplyInPlace(std::string_view op, Tensor& x, double y) {
  ApplyInPlace(op, x, Cast(Tensor::Scalar(y), x.dtype()));
}

Tensor Broadcasted(const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() == shape) return tensor;
  return ReadStrided(tensor, 0, shape.dims(), BroadcastStrides(tensor.shape(), shape.rank()),
                     shape);
}

Tensor Columns(const Tensor& matrix, int64_t first, int64_t count) {
  const Shape shape = {matrix.dim(0), count};
  return ReadStrided(matrix, first, shape.dims(), {matrix.dim(1), 1}, shape);
}

void SetColumns(Tensor& matrix, int64_t first, const Tensor& block) {
  CopyElements(block.shape().dims(), block, {0, {block.dim(1), 1}}, matrix,
               {first, {matrix.dim(1), 1}});
}

void MultiplyByWeights(const Tensor& left, bool transpose_left, const Tensor& weights,
                       bool transpose_weights, const Epilogue& epilogue, Tensor& result) {
  if (result.empty()) return;
  const auto rows = static_cast<size_t>(result.dim(0));
  const auto columns = static_cast<size_t>(result.dim(1));
  const size_t depth = left.size() / rows;
  const auto a = MatrixView<float>::Dense(left.data<float>(), rows, depth, transpose_left);
  const auto b = MatrixView<float>::Dense(weights.data<float>(), depth, columns, transpose_weights);
  const ResultMatrix product = {result.mutable_data<float>(), columns, epilogue};
  const Ref<PackedWeights> packed =
      GemmPacksRight(rows, depth, columns) ? PackedIfReused(weights, b) : Ref<PackedWeights>();
  if (packed) {
    Gemm(a, packed->groups.front(), product);
  } else {
    Gemm(a, b, product);
  }
}

}  // namespace tensorloom
