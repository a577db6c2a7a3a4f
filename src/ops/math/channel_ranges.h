// For the quantizing ops: a tensor that has one range of values, or one for each index of an axis.
#pragma once

#include "framework/shape_context.h"
#include "tensor/tensor.h"

namespace tensorloom {

// Inputs `low` and `low + 1` are the ends of the ranges: scalars if there is no axis.
inline void CheckRanges(const ShapeContext& c, const Shape& values, int low,
                        std::optional<int> axis) {
  for (const int end : {low, low + 1}) {
    if (axis) {
      MergeDims(c.InputWithRank(end, 1).dim(0), values.dim(*axis),
                "The numbers of ranges and channels");
    } else {
      c.RequireScalar(end);
    }
  }
}

// Calls visit(channel, first, count) for each run of consecutive elements in one channel.
template <class Visit>
void ForEachChannelRun(const Tensor& values, std::optional<int> axis, Visit visit) {
  if (values.empty()) return;
  const auto channels = static_cast<size_t>(axis ? values.dim(*axis) : 1);
  const auto run = static_cast<size_t>(
      axis ? StridesOf(values.shape())[NormalizeAxis(*axis, values.rank())] : values.size());
  for (size_t first = 0, channel = 0; first < values.size(); first += run) {
    visit(channel, first, run);
    if (++channel == channels) channel = 0;
  }
}

}  // namespace tensorloom
