// What the reductions over segments with sorted ids share: Segment* and SparseSegment*.
#pragma once

#include "framework/shape_context.h"

namespace tensorloom {

// SqrtN divides a sum by the square root of the number of rows in it.
enum class SegmentReduction : uint8_t { kSum, kMean, kSqrtN, kProd, kMin, kMax };

// One more than the last id in that input, if it is known.
int64_t CountSortedSegments(const ShapeContext& c, int index);

// What the sum of `count` rows is divided by.
double SegmentDivisor(SegmentReduction reduction, size_t count);

// A tensor of `shape` whose row s reduces data[rows[i]] over all i with ids[i] = s. An empty
// segment gives 0, or 1 for a product. The rows must exist; the ids are checked.
Tensor ReduceSortedSegments(SegmentReduction reduction, const Tensor& data,
                            std::span<const uint32_t> rows, const Tensor& ids, const Shape& shape);

}  // namespace tensorloom
