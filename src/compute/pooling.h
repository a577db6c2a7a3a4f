// Max and average pooling of channels-last images and volumes. Padding takes no part in either, and
// the output is not empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "compute/window.h"

namespace tensorloom {

// The offsets, in elements, of the input pixels under one window.
using PixelOffsets = std::span<const size_t>;

using WindowVisitor = std::function<void(size_t, PixelOffsets)>;

// Calls visit(offset of the output pixel, offsets) for each window, in order.
void ForEachWindow(const Window& window, size_t channels, const WindowVisitor& visit);

// As in TensorFlow, the maximum starts from the lowest finite value and passes over NaN. T is a
// 32- or 64-bit float or integer.
template <typename T>
void MaxPool(const Window& window, size_t channels, const T* input, T* output);

// T is float or double.
template <typename T>
void AveragePool(const Window& window, size_t channels, const T* input, T* output);

// The place in `input` of each window's first maximum. T is float or double.
template <typename T>
void ArgMaxPool(const Window& window, size_t channels, const T* input, uint32_t* places);

// Adds to `input` the gradient of AveragePool. T is float or double.
template <typename T>
void SpreadAverages(const Window& window, size_t channels, const T* upstream, T* input);

}  // namespace tensorloom
