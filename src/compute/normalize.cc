// Normalization loops, vectorised over channels.
#include "compute/normalize.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/codegen.h"
#include "compute/parallel.h"
#include "compute/simd.h"

namespace tensorloom {

using simd::kLanes;
using simd::Load;

namespace {

// The mean of term(x) over a row. Sums are taken block by block, which keeps a long row accurate.
template <class Term>
TENSORLOOM_INLINE float MeanOf(const float* row, size_t size, Term term) {
  constexpr size_t kStep = 4 * kLanes;
  constexpr size_t kBlock = 64 * kStep;
  double total = 0;
  size_t i = 0;
  while (i + kStep <= size) {
    simd::F32x4 sums[4] = {};
    for (const size_t end = std::min(i + kBlock, size); i + kStep <= end; i += kStep) {
      TENSORLOOM_UNROLL
      for (size_t j = 0; j < 4; ++j) sums[j] += term(Load(row + i + j * kLanes));
    }
    total += simd::SumLanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < size; ++i) total += term(row[i]);
  return static_cast<float>(total / static_cast<double>(size));
}

void NormalizeRow(const float* input, size_t channels, const RowNorm norm, float* output) {
  const float mean = MeanOf(input, channels, [](auto x) { return x; });
  const float variance = MeanOf(input, channels, [=](auto x) { return (x - mean) * (x - mean); });
  const float factor = 1 / std::sqrt(variance + norm.epsilon);
  const auto write = [&](auto finish) {
    size_t i = 0;
    for (; i + kLanes <= channels; i += kLanes) {
      simd::Store(output + i, finish([i](const float* row) { return Load(row + i); }));
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; i < channels; ++i) output[i] = finish([i](const float* row) { return row[i]; });
  };
  if (norm.subtracts_last && norm.scale != nullptr && norm.offset != nullptr) {
    return write([&](auto at) {
      const auto gain = at(norm.scale) * factor;
      return at(input) * gain + (at(norm.offset) - mean * gain);
    });
  }
  write([&](auto at) {
    auto value =
        norm.subtracts_last ? at(input) * factor - mean * factor : (at(input) - mean) * factor;
    if (norm.scale != nullptr) value *= at(norm.scale);
    return norm.offset != nullptr ? value + at(norm.offset) : value;
  });
}

}  // namespace

void NormalizeRows(const float* input, size_t rows, size_t channels, const RowNorm& norm,
                   float* output) {
  const Work work = Work::Bytes(uint64_t{rows} * channels * 4 * sizeof(float));
  ParallelFor(rows, work, [&](size_t begin, size_t end) {
    for (size_t at = begin * channels; at < end * channels; at += channels) {
      NormalizeRow(input + at, channels, norm, output + at);
    }
  });
}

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
