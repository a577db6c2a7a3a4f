// Normalization loops, vectorised over channels.
#include "compute/normalize.h"

#include <algorithm>
#include <vector>

#include "compute/parallel.h"
#include "compute/simd.h"

namespace tensorloom {

using simd::kLanes;
using simd::Load;

namespace {

void NormalizeRows(const float* input, size_t rows, size_t channels, const float* center,
                   const float* factor, const float* offset, float* output) {
  for (; rows > 0; --rows, input += channels, output += channels) {
    size_t i = 0;
    for (; i + kLanes <= channels; i += kLanes) {
      simd::Store(output + i, simd::MulAdd(Load(input + i) - Load(center + i), Load(factor + i),
                                           Load(offset + i)));
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; i < channels; ++i) output[i] = (input[i] - center[i]) * factor[i] + offset[i];
  }
}

}  // namespace

void NormalizeChannels(const float* input, size_t rows, size_t channels, const float* center,
                       const float* factor, const float* offset, float* output) {
  const Work work = Work::Bytes(uint64_t{rows} * channels * 3 * sizeof(float));
  ParallelFor(rows, work, [&](size_t begin, size_t end) {
    NormalizeRows(input + begin * channels, end - begin, channels, center, factor, offset,
                  output + begin * channels);
  });
}

void SumNearbyChannels(float* values, size_t rows, size_t channels, size_t radius) {
  std::vector<float> padded(channels + 2 * radius + kLanes);
  for (; rows > 0; --rows, values += channels) {
    std::copy_n(values, channels, &padded[radius]);
    for (size_t i = 0; i < channels; i += kLanes) {
      simd::F32x4 sum = {};
      for (size_t j = 0; j <= 2 * radius; ++j) sum += Load(&padded[i + j]);
      simd::StorePartial(values + i, sum, std::min<size_t>(kLanes, channels - i));
    }
  }
}

}  // namespace tensorloom
