#include "ops/sparse/sparse_tensor.h"

#include <numeric>

#include "base/checked_math.h"
#include "tensor/cast.h"

namespace tensorloom {

SparseSize CheckSparseInput(const ShapeContext& c, int first, int step) {
  const Shape indices = c.InputWithRank(first, 2);
  return {.count = MergeDims(indices.dim(0), c.InputWithRank(first + step, 1).dim(0),
                             "The numbers of indices and of values"),
          .rank = MergeDims(indices.dim(1), c.InputWithRank(first + 2 * step, 1).dim(0),
                            "The lengths of an index and of the dense shape")};
}

void SetSparseOutput(ShapeContext& c, int64_t rank, int first, int step) {
  c.SetOutput(first, {kUnknownDim, rank});
  c.SetOutput(first + step, {kUnknownDim});
  c.SetOutput(first + 2 * step, {rank});
}

// A matrix with no elements can claim any number of rows or columns, hence the checked sizes.
Coordinates::Coordinates(const Tensor& indices)
    : indices_(Cast(indices, DType::kInt64)),
      count_(CheckedTensorSize(DType::kInt64, {indices.dim(0)})),
      rank_(CheckedTensorSize(DType::kInt64, {indices.dim(1)})) {}

void Coordinates::RequireInside(const Dims& dense_shape) const {
  for (size_t i = 0; i < count_; ++i) {
    const std::span index = (*this)[i];
    TL_REQUIRE(std::equal(index.begin(), index.end(), dense_shape.begin(), InRange), "indices[", i,
               "] = ", Dims(index), " does not index into shape ", dense_shape);
  }
}

void Coordinates::RequireIncreasing() const {
  for (size_t i = 1; i < count_; ++i) {
    TL_REQUIRE(std::ranges::lexicographical_compare((*this)[i - 1], (*this)[i]), "indices[", i,
               "] = ", Dims((*this)[i]), " is repeated or out of order: it follows ",
               Dims((*this)[i - 1]));
  }
}

std::vector<uint32_t> Coordinates::SortedOrder() const {
  std::vector<uint32_t> order(count_);
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [this](uint32_t a, uint32_t b) {
    const std::span left = (*this)[a];
    const auto [in_left, in_right] = std::mismatch(left.begin(), left.end(), (*this)[b].begin());
    return in_left == left.end() ? a < b : *in_left < *in_right;
  };
  // A heap sort is a fraction of std::sort's code, and most inputs are in order already.
  if (!std::is_sorted(order.begin(), order.end(), precedes)) {
    std::make_heap(order.begin(), order.end(), precedes);
    std::sort_heap(order.begin(), order.end(), precedes);
  }
  return order;
}

std::vector<uint32_t> Coordinates::Offsets(const Dims& strides) const {
  std::vector<uint32_t> offsets(count_);
  for (size_t i = 0; i < count_; ++i) {
    offsets[i] = static_cast<uint32_t>(
        std::inner_product(strides.begin(), strides.end(), (*this)[i].begin(), int64_t{0}));
  }
  return offsets;
}

Dims DenseShapeOf(const Tensor& shape) {
  Dims dims = shape.ToInts();
  TL_REQUIRE(Shape(dims).is_known(), "The dense shape ", dims, " must not have a negative size");
  return dims;
}

}  // namespace tensorloom
