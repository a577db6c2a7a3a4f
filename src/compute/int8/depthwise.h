// Depthwise convolution of 8-bit images.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/int8/dot.h"
#include "compute/int8/levels.h"
#include "compute/window.h"
#include "tensor/tensor.h"

namespace tensorloom {

// A word holds one channel of several rows, so that one multiply-add takes a column of the window.
// Channels go in blocks of kChannels, of which the last overlaps the one before if it must.
struct PackedDepthwise {
  static constexpr size_t kChannels = simd::kBytes;

  // `filter` is [rows, columns, channels], and is not empty.
  PackedDepthwise(const uint8_t* filter, size_t rows, size_t columns, size_t channels,
                  const Levels& levels);

  size_t size_in_bytes() const { return weights.size_in_bytes() + sums.size_in_bytes(); }
  size_t blocks() const { return (channels + kChannels - 1) / kChannels; }
  size_t FirstChannel(size_t block) const {
    return std::min(block * kChannels, std::max(channels, kChannels) - kChannels);
  }

  size_t channels;
  Words words;
  // How many words a column of the window takes.
  size_t bands;
  // [blocks, bands, columns, kChannels] words, less the zero point.
  Tensor weights;
  // Of each channel's weights, with room for a whole block.
  Tensor sums;
};

// Each channel of the input feeds `multiplier` channels of the output, which is not empty.
void ConvolveLevelsDepthwise(Window window, const uint8_t* input, const Levels& levels,
                             size_t multiplier, const PackedDepthwise& filter,
                             const Requantization& requantization, uint8_t* output);

}  // namespace tensorloom
