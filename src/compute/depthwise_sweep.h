// The commonest depthwise convolution, 3 x 3 at stride 1 or 2, with its weights held in registers.
#pragma once

#include <cstddef>

#include "compute/epilogue.h"
#include "compute/window.h"

namespace tensorloom {

bool CanSweep(const Window& window, size_t channels, const Epilogue& epilogue);

// Like ConvolveDepthwise with a multiplier of 1.
void SweepDepthwise(const Window& window, size_t channels, const float* input, const float* filter,
                    const ResultMatrix& result);

}  // namespace tensorloom
