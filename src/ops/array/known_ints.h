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

// The shape of input 0, where input 1 has a pair of paddings for each of its axes. Throws if that
// has another shape or a negative amount.
inline Shape PaddedInputShape(const ShapeContext& c) {
  const Shape& input = c.input(0);
  TL_REQUIRE(c.input(1).IsCompatibleWith({input.rank(), 2}),
             "paddings must have two amounts for each axis of shape ", input, ", but has shape ",
             c.input(1));
  const KnownInts paddings(c, 1);
  for (int i = 0; i < paddings.size(); ++i) {
    TL_REQUIRE(paddings[i].value_or(0) >= 0, "paddings[", i / 2, ",", i % 2, "] = ", *paddings[i],
               " must not be negative");
  }
  return input.has_rank() ? input : Shape::UnknownOfRank(c.input(1).dim(0));
}

}  // namespace tensorloom
