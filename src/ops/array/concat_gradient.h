// The gradient of Concat and ConcatV2, which keeps a sparse one sparse.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

void ConcatGradient(GradientContext& c);

}  // namespace tensorloom
