// The gradients of a convolution of channels-last images or volumes, with respect to its input and
// to its filter. `upstream` is laid out as the convolution's output. No array is empty.
#pragma once

#include "compute/convolution.h"

namespace tensorloom {

// This is also the transposed convolution. T is float, double or uint32_t.
template <typename T>
void ConvolveBackToInput(const Window& window, const ChannelGroups& channels, const T* filter,
                         const T* upstream, T* input_gradient);

// T is float or double.
template <typename T>
void ConvolveBackToFilter(const Window& window, const ChannelGroups& channels, const T* input,
                          const T* upstream, T* filter_gradient);

}  // namespace tensorloom
