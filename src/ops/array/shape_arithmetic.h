// Arithmetic on shapes, sizes and axes for gradients. Whatever is already known is worked out at
// once, and so adds no node to a graph.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

// Like Emit, but gives a constant if all inputs are. For integers, which need no gradient.
Value Fold(std::string_view op, std::initializer_list<Value> inputs, const Attrs& attrs = {});
// Like CastTo, but keeps a constant one.
Value FoldCast(const Value& integers, DType dtype = DType::kInt32);

// The int32 size of one axis, which may be negative.
Value DimOf(const Value& value, int axis);
// vector[begin:end], where the ends are int32 scalars. Without `end`, up to the last element.
Value SubVector(const Value& vector, const Value& begin, const Value& end = {});
// The product of a vector's elements.
Value ProductOf(const Value& vector);
// 0, 1, ... up to the scalar `limit`.
Value RangeTo(const Value& limit);

// The scalar sum of all elements.
Value SumAll(const Value& value);
// The rows of `params` at `indices`.
Value GatherRows(const Value& params, const Value& indices);

// Each element's row-major position, as int32 in the same shape. An op that only moves elements
// can be applied to these, to learn where each of its results came from.
Value PositionsOf(const Value& value);
// Sums `gradient` back to the elements of `source` at those `positions`. Negative ones are dropped.
Value SumAtPositions(const Value& gradient, const Value& positions, const Value& source);

}  // namespace tensorloom
