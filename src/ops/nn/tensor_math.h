// Whole-tensor arithmetic for kernels that are a few element-wise steps, on the loops of the
// registered ops.
#pragma once

#include <string_view>

#include "compute/epilogue.h"
#include "tensor/tensor.h"

namespace tensorloom {

// What the element-wise op of that name gives for tensors of one dtype.
Tensor Apply(std::string_view op, const Tensor& x);
Tensor Apply(std::string_view op, const Tensor& x, const Tensor& y);
Tensor Apply(std::string_view op, const Tensor& x, double y);

// The same, written over `x`, to whose shape `y` must broadcast.
void ApplyInPlace(std::string_view op, Tensor& x);
void ApplyInPlace(std::string_view op, Tensor& x, const Tensor& y);
void ApplyInPlace(std::string_view op, Tensor& x, double y);

// `tensor` itself if it has that shape, to which it must broadcast.
Tensor Broadcasted(const Tensor& tensor, const Shape& shape);

// Reads, and writes, the columns of a matrix from `first` on.
Tensor Columns(const Tensor& matrix, int64_t first, int64_t count);
void SetColumns(Tensor& matrix, int64_t first, const Tensor& block);

// Writes the product of two float32 matrices. The right one stays packed if it is used again.
void MultiplyByWeights(const Tensor& left, bool transpose_left, const Tensor& weights,
                       bool transpose_weights, const Epilogue& epilogue, Tensor& result);

}  // namespace tensorloom
