#include "compute/gelu.h"

#include <algorithm>

#include "compute/row_loops.h"
#include "compute/vector_math.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// Below this, erf leaves fewer than five digits.
constexpr float kTailStart = -2.5F;
constexpr size_t kBlockSize = 256;

struct ByErf {
  F32x4 operator()(F32x4 x) const {
    static constexpr float kConstants[] = {0.5F, 0.707106781F};
    const float* constants = simd::Table(kConstants);
    const F32x4 half = x * constants[0];
    return simd::MulAdd(half, simd::Erf(x * constants[1]), half);
  }
};

struct ByErfc {
  F32x4 operator()(F32x4 x) const { return x * 0.5F * simd::Erfc(x * -0.707106781F); }
};

// Copies out the values that are in the tail, with their places, and returns how many there are.
size_t FindTail(const float* row, size_t size, float* values, uint8_t* places) {
  constexpr size_t kStep = 2 * kLanes;
  const F32x4 start = SplatOnce(&kTailStart);
  size_t count = 0;
  const auto collect = [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      values[count] = row[i];
      places[count] = static_cast<uint8_t>(i);
      count += row[i] < kTailStart ? 1 : 0;
    }
  };
  size_t i = 0;
  for (; i + kStep <= size; i += kStep) {
    if (simd::Any((simd::Load(row + i) < start) | (simd::Load(row + i + kLanes) < start))) {
      collect(i, i + kStep);
    }
  }
  collect(i, size);
  return count;
}

}  // namespace

[[gnu::noinline]] void GeluRow(const RowInput* inputs, void* output, size_t size) {
  VectorRow<ByErf, F32x4, 0>(inputs, output, size);
}

// Erfc takes three times as long as erf, so only the tail's values go through it.
void GeluByErfcRow(const RowInput* inputs, void* output, size_t size) {
  float tail[kBlockSize];
  uint8_t places[kBlockSize];
  for (size_t first = 0; first < size; first += kBlockSize) {
    const size_t length = std::min(kBlockSize, size - first);
    const float* from = static_cast<const float*>(inputs[0].data) + first;
    float* to = static_cast<float*>(output) + first;
    const size_t count = FindTail(from, length, tail, places);
    const RowInput block = {from, false};
    GeluRow(&block, to, length);
    const RowInput gathered = {tail, false};
    VectorRow<ByErfc, F32x4, 0>(&gathered, tail, count);
    for (size_t i = 0; i < count; ++i) to[places[i]] = tail[i];
  }
}

}  // namespace tensorloom
