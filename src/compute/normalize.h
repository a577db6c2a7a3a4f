// The inner loops of batch normalization and of local response normalization, on rows of channels.
#pragma once

#include <cstddef>

namespace tensorloom {

// output = (input - center) * factor + offset, of which the last three have a value for each
// channel. `output` may be `input`.
void NormalizeChannels(const float* input, size_t rows, size_t channels, const float* center,
                       const float* factor, const float* offset, float* output);

// Replaces each value with the sum of those at most `radius` channels away. radius < channels.
void SumNearbyChannels(float* values, size_t rows, size_t channels, size_t radius);

}  // namespace tensorloom
