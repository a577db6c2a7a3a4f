// The inner loops of batch, layer and local response normalization, on rows of channels.
#pragma once

#include <cstddef>

namespace tensorloom {

// output = (input - center) * factor + offset, of which the last three have a value for each
// channel. `output` may be `input`.
void NormalizeChannels(const float* input, size_t rows, size_t channels, const float* center,
                       const float* factor, const float* offset, float* output);

struct RowNorm {
  float epsilon;
  // A value for each channel, or null.
  const float* scale;
  const float* offset;
  // Whether to scale the input and its mean apart, which rounds and overflows differently.
  bool subtracts_last;
};

// output = (input - mean) / sqrt(variance + epsilon) * scale + offset, with the moments of each
// row. `output` may be `input`.
void NormalizeRows(const float* input, size_t rows, size_t channels, const RowNorm& norm,
                   float* output);

// Replaces each value with the sum of those at most `radius` channels away. radius < channels.
void SumNearbyChannels(float* values, size_t rows, size_t channels, size_t radius);

}  // namespace tensorloom
