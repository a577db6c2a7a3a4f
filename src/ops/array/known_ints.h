// The elements of an integer input, as far as a shape function knows them.
#pragma once

#include <optional>

#include "framework/shape_context.h"

namespace tensorloom {

// Before a kernel runs every element is known, even one that happens to equal kUnknownValue, so no
// check on it can be skipped.
class KnownInts {
 public:
  KnownInts(const ShapeContext& c, int index)
      : values_(c.PartialIntValues(index)), is_complete_(c.value(index) != nullptr) {}

  // kUnknownDim if not even the number of elements is known.
  int64_t size() const { return values_ ? static_cast<int64_t>(values_->size()) : kUnknownDim; }

  std::optional<int64_t> operator[](size_t i) const {
    if (!values_ || (!is_complete_ && (*values_)[i] == kUnknownValue)) return std::nullopt;
    return (*values_)[i];
  }

 private:
  std::optional<Dims> values_;
  bool is_complete_;
};

// The rank of input 0, where input `index` is a vector with an element for each of its axes.
// Negative if neither tells.
inline int RankFromPerAxisVector(const ShapeContext& c, int index) {
  const int64_t length = c.InputWithRank(index, 1).dim(0);
  const Shape& shape = c.input(0);
  if (!shape.has_rank()) return Shape::UnknownOfRank(length).rank();
  TL_REQUIRE(length == kUnknownDim || length == shape.rank(), c.input_name(index),
             " must have an element for each axis of shape ", shape, ", but has ", length);
  return shape.rank();
}

}  // namespace tensorloom
