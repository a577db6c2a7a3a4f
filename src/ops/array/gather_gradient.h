// The gradients of gathers. Input 0 is a tensor or a variable, of which only the shape is used, and
// input 1 is the indices.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

// An IndexedSlices if `axis` is known to be the first, and dense otherwise. Without `axis`, the op
// gathers along the first axis after the batch dimensions.
void SetGatherGradient(GradientContext& c, const Value& axis = {});

// An IndexedSlices if the index vectors are known to have length 1, and dense otherwise.
void GatherNdGradient(GradientContext& c);

}  // namespace tensorloom
