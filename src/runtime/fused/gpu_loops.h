// The GPU's dispatches for several stages. Each is null unless the stages from `stage` on suit it.
#pragma once

#include "runtime/fused/lowered_program.h"

namespace tensorloom {

// A product or a convolution, and the views and expressions of its sums that follow.
std::unique_ptr<Loop> TryProductDispatch(const ShapedProgram& shaped, int stage);

}  // namespace tensorloom
