// Walks along an output row for four channels at a time. Each column of three inputs is loaded
// once, and added to the sums of all the windows that hold it.
#include "compute/depthwise_sweep.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/convolution.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

constexpr int kTaps = 3;

// A larger input is not in the nearer caches.
constexpr size_t kNearElements = 192 * 1024;

// Reads a row from end to end, which the processor can stream, before the sweeps stride through it.
void Stream(const float* row, size_t size) {
  constexpr size_t kLineFloats = 16;
  for (const volatile float* at = row; at < row + size; at += kLineFloats)
    static_cast<void>(float{*at});
}

struct Row {
  // The first pixel of each input row under the window, or zeros.
  const float* inputs[kTaps];
  float* output;
};

struct Sweep {
  WindowAxis width;
  size_t channels;
  const float* filter;
  const float* bias;
  float bounds[2];
};

// The weights of four channels, and a position in their three input rows.
class Lanes {
 public:
  TENSORLOOM_INLINE Lanes(const Sweep& sweep, const Row& row, size_t channel)
      : step_(sweep.channels) {
    TENSORLOOM_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      inputs_[i] = row.inputs[i] + channel;
      TENSORLOOM_UNROLL
      for (int j = 0; j < kTaps; ++j) {
        weights_[i][j] = simd::Load(sweep.filter + (i * kTaps + j) * step_ + channel);
      }
    }
  }

  // Adds the next column to windows in which it is the last, the middle and the first.
  template <bool kIsLast, bool kIsMiddle, bool kIsFirst>
  TENSORLOOM_INLINE void AddColumn(F32x4& ending, F32x4& open, F32x4& starting) {
    TENSORLOOM_UNROLL
    for (int i = 0; i < kTaps; ++i) {
      const F32x4 x = simd::Load(inputs_[i]);
      inputs_[i] += step_;
      if (kIsLast) ending = simd::MulAdd(x, weights_[i][2], ending);
      if (kIsMiddle) open = simd::MulAdd(x, weights_[i][1], open);
      if (kIsFirst) starting = simd::MulAdd(x, weights_[i][0], starting);
    }
  }

 private:
  size_t step_;
  const float* inputs_[kTaps];
  F32x4 weights_[kTaps][kTaps];
};

template <int kStride, bool kClamps>
[[gnu::noinline]] void SweepRow(const Sweep& sweep, const Row& row) {
  const WindowAxis& width = sweep.width;
  const size_t channels = sweep.channels;
  // The windows whose last column is in the input. At most one more follows.
  const int whole = std::min(width.output, (width.input + width.pad_before - kTaps) / kStride + 1);
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    Lanes lanes(sweep, row, channel);
    const float* bias = sweep.bias + channel;
    float* output = row.output + channel;
    const auto finish = [&](F32x4 sum) {
      if (kClamps) {
        sum = simd::FastMax(sum, simd::Splat(sweep.bounds[0]));
        sum = simd::FastMin(sum, simd::Splat(sweep.bounds[1]));
      }
      simd::Store(output, sum);
      output += channels;
    };
    F32x4 ending = simd::Load(bias);
    F32x4 open = ending;
    F32x4 unused = {};
    if (width.pad_before == 0) lanes.AddColumn<false, false, true>(unused, unused, ending);
    if (kStride == 1) lanes.AddColumn<false, true, true>(unused, ending, open);
    int left = whole;
#pragma clang loop unroll(disable)
    do {
      F32x4 starting = simd::Load(bias);
      if (kStride == 2) lanes.AddColumn<false, true, false>(unused, ending, unused);
      lanes.AddColumn<true, kStride == 1, true>(ending, open, starting);
      finish(ending);
      ending = kStride == 1 ? open : starting;
      open = starting;
    } while (--left != 0);
    if (whole == width.output) continue;
    if (kStride == 2 && width.Contains(width.Origin(whole) + 1)) {
      lanes.AddColumn<false, true, false>(unused, ending, unused);
    }
    finish(ending);
  }
}

}  // namespace

bool CanSweep(const Window& window, size_t channels, const Epilogue& epilogue) {
  const auto& [depth, height, width] = window.axes;
  // Pixels that are a large power of two apart would compete for a few sets of the cache.
  constexpr size_t kConflictingChannels = 128;
  const bool has_slope =
      epilogue.activation == Activation::kLeakyRelu || epilogue.activation == Activation::kPrelu;
  const bool has_little_padding =
      width.pad_before <= 1 && width.Contains(width.Origin(width.output - 1) + 2 - width.stride);
  return channels % kLanes == 0 && channels % kConflictingChannels != 0 && !epilogue.addend &&
         !has_slope && IsAbsent(depth) && height.taps == kTaps && width.taps == kTaps &&
         width.dilation == 1 && width.stride <= 2 && width.input >= kTaps && has_little_padding;
}

void SweepDepthwise(const Window& window, size_t channels, const float* input, const float* filter,
                    const ResultMatrix& result) {
  const WindowAxis& height = window.axes[1];
  const WindowAxis& width = window.axes[2];
  const Epilogue& epilogue = result.epilogue;
  const std::vector<float> zeros(width.input * channels);
  const Sweep sweep = {width,
                       channels,
                       filter,
                       epilogue.bias ? epilogue.bias : zeros.data(),
                       {0, epilogue.activation == Activation::kRelu6 ? 6 : INFINITY}};
  const bool clamps = epilogue.activation != Activation::kNone;
  const auto sweep_row = width.stride == 1 ? (clamps ? SweepRow<1, true> : SweepRow<1, false>)
                                           : (clamps ? SweepRow<2, true> : SweepRow<2, false>);
  const bool is_far = window.InputPixels() * channels > kNearElements;
  const Work work = Work::MultiplyAdds(uint64_t{window.OutputPixels()} * channels * window.Taps());
  ParallelFor(window.batch * height.output, work, [&](size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) {
      const size_t top = index / height.output * height.input;
      Row row = {.inputs = {}, .output = result.data + index * width.output * channels};
      for (int i = 0; i < kTaps; ++i) {
        const int y = height.Origin(static_cast<int>(index % height.output)) + i * height.dilation;
        row.inputs[i] = height.Contains(y) ? input + (top + y) * zeros.size() : zeros.data();
        if (is_far && i >= kTaps - height.stride) Stream(row.inputs[i], zeros.size());
      }
      sweep_row(sweep, row);
    }
  });
}

}  // namespace tensorloom
