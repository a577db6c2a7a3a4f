// Max and average pooling of channels-last images and volumes. Padding takes no part in either, and
// the output is not empty.
#pragma once

#include <cstddef>

#include "compute/window.h"

namespace tensorloom {

// As in TensorFlow, the maximum starts from the lowest finite value and passes over NaN. T is a
// 32- or 64-bit float or integer.
template <typename T>
void MaxPool(const Window& window, size_t channels, const T* input, T* output);

// T is float or double.
template <typename T>
void AveragePool(const Window& window, size_t channels, const T* input, T* output);

}  // namespace tensorloom
