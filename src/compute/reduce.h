// Reduces a tensor over any set of its axes.
#pragma once

#include <bitset>

#include "base/limits.h"
#include "compute/reduction.h"
#include "tensor/tensor.h"

namespace tensorloom {

using AxisSet = std::bitset<kMaxRank>;

// The result is given `shape`, which must have as many elements as the other axes do. It may share
// the input's buffer. Takes bools and every number type.
Tensor Reduce(Reduction reduction, const Tensor& input, const AxisSet& axes, const Shape& shape);

}  // namespace tensorloom
