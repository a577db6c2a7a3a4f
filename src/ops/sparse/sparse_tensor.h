// What the ops on sparse tensors share. Such a tensor is three inputs or outputs: a matrix with a
// row of coordinates for each value, a vector of values, and a vector that is the dense shape.
#pragma once

#include <vector>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {

// Either may be kUnknownDim.
struct SparseSize {
  int64_t count = kUnknownDim;
  int64_t rank = kUnknownDim;
};

// Checks the shapes of the inputs `first`, `first + step` and `first + 2 * step` against each
// other.
SparseSize CheckSparseInput(const ShapeContext& c, int first, int step = 1);
// Gives the outputs numbered likewise the shapes of a sparse tensor of that rank.
void SetSparseOutput(ShapeContext& c, int64_t rank, int first = 0, int step = 1);

// A matrix of coordinates, of either index type.
class Coordinates {
 public:
  explicit Coordinates(const Tensor& indices);

  size_t count() const { return count_; }
  size_t rank() const { return rank_; }
  std::span<const int64_t> operator[](size_t i) const {
    return {indices_.data<int64_t>() + i * rank_, rank_};
  }

  // Throws unless all lie within `dense_shape`, which has their rank.
  void RequireInside(const Dims& dense_shape) const;
  // Throws unless they are in row-major order, with none repeated.
  void RequireIncreasing() const;
  // Their numbers in row-major order. Equal ones keep their order.
  std::vector<uint32_t> SortedOrder() const;
  // Each one's product with `strides`, which must fit a tensor that exists.
  std::vector<uint32_t> Offsets(const Dims& strides) const;

 private:
  Tensor indices_;
  size_t count_;
  size_t rank_;
};

// The sizes in a dense shape. Throws if one is negative.
Dims DenseShapeOf(const Tensor& shape);

}  // namespace tensorloom
