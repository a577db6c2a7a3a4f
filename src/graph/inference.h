// Static inference: the shapes of a new node's outputs, and the values of small integer ones.
#pragma once

#include "framework/shape_context.h"

namespace tensorloom {

// Dtypes only.
std::vector<TensorInfo> UnknownOutputs(const BoundOp& bound);

// Throws if the inputs cannot fit the op.
std::vector<TensorInfo> InferOutputs(const BoundOp& bound,
                                     std::span<const TensorInfo* const> inputs);

}  // namespace tensorloom
