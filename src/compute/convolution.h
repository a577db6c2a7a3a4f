// Float32 convolution of channels-last images and volumes, as a product whose left-hand rows are
// gathered from the input a few at a time.
#pragma once

#include <cstddef>

#include "compute/epilogue.h"
#include "compute/gemm.h"
#include "compute/window.h"

namespace tensorloom {

// The channels of a convolution. Each group of outputs reads only its own group of inputs, and the
// filter is [taps, group_inputs, groups * group_outputs].
struct ChannelGroups {
  size_t groups;
  size_t group_inputs;
  size_t group_outputs;

  size_t inputs() const { return groups * group_inputs; }
  size_t outputs() const { return groups * group_outputs; }

  // Whether it is depthwise, with one output for each input.
  bool IsOneToOne() const { return groups > 1 && group_inputs == 1 && group_outputs == 1; }

  MatrixView<float> FilterMatrix(const float* filter, size_t taps) const {
    return MatrixView<float>::Dense(filter, taps * group_inputs, outputs());
  }
};

// Whether the axis is one that the images do not have.
inline bool IsAbsent(const WindowAxis& axis) {
  return axis.input == 1 && axis.output == 1 && axis.taps == 1 && axis.pad_before == 0;
}

// Describes the same convolution of the same memory with longer rows, if each window takes in a
// whole row, as in a sequence that was made an image one pixel wide.
void LengthenRows(Window& window, ChannelGroups& channels);

// False for the convolutions that read their filter where it lies, such as depthwise ones.
bool ConvolutionPacksFilter(const Window& window, const ChannelGroups& channels);

// `packed` is the FilterMatrix in its groups, or null to pack it now if need be. Neither the
// filter nor the output is empty.
void Convolve(const Window& window, const ChannelGroups& channels, const float* input,
              const float* filter, const PackedGroups* packed, const Epilogue& epilogue,
              float* output);

}  // namespace tensorloom
