// Row splits: the offsets at which the rows of a ragged tensor start, and the last one ends.
#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

// Throws unless the vector starts at 0 and never decreases.
Dims CheckRowSplits(const Tensor& splits);

// The splits of each level, outermost first. Throws unless each level covers exactly the rows of
// the next, and the last those of `values`.
std::vector<Dims> CheckNestedSplits(std::span<const Tensor> levels, const Tensor& values);

}  // namespace tensorloom
