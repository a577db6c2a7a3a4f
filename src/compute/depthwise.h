// Float32 depthwise convolution of channels-last images and volumes.
#pragma once

#include <cstddef>

#include "compute/epilogue.h"
#include "compute/window.h"

namespace tensorloom {

// `filter` is [taps, channels, multiplier], and `result` has a row for each output pixel. Neither
// is empty.
void ConvolveDepthwise(const Window& window, size_t channels, size_t multiplier, const float* input,
                       const float* filter, const ResultMatrix& result);

}  // namespace tensorloom
