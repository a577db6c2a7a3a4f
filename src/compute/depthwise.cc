// Depthwise convolution on a register tile of four neighbouring pixels, vectorised over channels.
#include "compute/depthwise.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "compute/depthwise_sweep.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

constexpr size_t kTilePixels = 4;
// Engines too old for relaxed SIMD issue all the loads of a run first, and would spill a wider
// tile.
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
constexpr size_t kTileVectors = 1;
#else
constexpr size_t kTileVectors = 2;
#endif
// Output pixels of one row that share a table of pointers.
constexpr size_t kSpanPixels = 64;

// A larger input is not in the nearer caches.
constexpr size_t kNearElements = 192 * 1024;

// Convolves by runs of kTaps adjacent taps, whose windows are kStride pixels apart, so that an
// input is loaded once for all the pixels of a tile that use it. Runs of one tap serve any window.
template <size_t kTaps, size_t kStride>
class DepthwiseKernel {
 public:
  DepthwiseKernel(const Window& window, size_t channels, const float* input, const float* filter)
      : window_(window),
        channels_(channels),
        input_(input),
        filter_(filter),
        zeros_(channels),
        num_runs_(window.Taps() / kTaps) {}

  void Run(const ResultMatrix& result) const {
    const size_t row_pixels = window_.axes[2].output;
    const size_t pixels = window_.OutputPixels();
    // A spare run keeps the threads' tables in different cache lines.
    const auto tables =
        std::make_unique_for_overwrite<RunInputs[]>(ThreadCount() * (num_runs_ + 1));
    const size_t spans = (row_pixels + kSpanPixels - 1) / kSpanPixels;
    const bool is_far = window_.InputPixels() * channels_ > kNearElements;
    const Work work = Work::MultiplyAdds(uint64_t{pixels} * channels_ * window_.Taps() * 2);
    ParallelFor(pixels / row_pixels * spans, work, [&](size_t begin, size_t end, size_t thread) {
      RunInputs* runs = &tables[thread * (num_runs_ + 1)];
      for (size_t index = begin; index < end; ++index) {
        const size_t pixel = index / spans * row_pixels + index % spans * kSpanPixels;
        const WindowCursor cursor(window_, pixel);
        const size_t span = std::min(kSpanPixels, cursor.PixelsLeftInRow());
        PointRuns(cursor, span, runs);
        if (is_far) Touch(runs, span);
        for (size_t i = 0; i < span; i += kTilePixels) {
          ConvolvePixels(runs, i, pixel + i, span - i, result);
        }
      }
    });
  }

 private:
  static constexpr size_t InputsOf(size_t pixels) { return (pixels - 1) * kStride + kTaps; }
  static constexpr size_t kTileInputs = (kTilePixels - 1) * kStride + kTaps;

  // The input pixels, or zeros in the padding, that one run of taps passes over in a span.
  using RunInputs = std::array<const float*, InputsOf(kSpanPixels)>;

  void PointRuns(const WindowCursor& cursor, size_t span, RunInputs* run) const {
    const auto& [depth, height, width] = window_.axes;
    const size_t count = InputsOf((span + kTilePixels - 1) / kTilePixels * kTilePixels);
    const int step = kTaps == 1 ? width.stride : 1;
    // A run's inputs lie along the row as the taps of a window would.
    const WindowAxis along = {
        .input = width.input, .taps = static_cast<int>(InputsOf(span)), .dilation = step};
    const size_t distance = step * channels_;
    for (int i = 0; i < depth.taps; ++i) {
      const int z = cursor.Origin(0) + i * depth.dilation;
      for (int j = 0; j < height.taps; ++j) {
        const int y = cursor.Origin(1) + j * height.dilation;
        for (int k = 0; k < width.taps; k += kTaps, ++run) {
          const int x = cursor.Origin(2) + k * width.dilation;
          std::fill_n(run->data(), count, zeros_.data());
          if (!depth.Contains(z) || !height.Contains(y)) continue;
          const size_t first = cursor.InputPixel(z, y, x) * channels_;
          const auto [begin, end] = along.Clip(x);
          for (int n = begin; n < end; ++n) (*run)[n] = input_ + (first + n * distance);
        }
      }
    }
  }

  // Reads the rows that are new to a span from end to end, which the processor can stream, before
  // the tiles hop about in them.
  void Touch(const RunInputs* runs, size_t span) const {
    constexpr size_t kLineFloats = 16;
    if (kTaps == 1 || span < kTaps + 1) return;
    for (size_t i = num_runs_ - std::min(num_runs_, kStride); i < num_runs_; ++i) {
      const float* first = runs[i][kTaps - 1];
      const float* last = runs[i][InputsOf(span) - kTaps];
      if (first == zeros_.data() || last == zeros_.data()) continue;
      for (const volatile float* at = first; at < last; at += kLineFloats)
        static_cast<void>(float{*at});
    }
  }

  // Convolves the tile that starts `first` pixels into the span, at `pixel` of the result.
  __attribute__((noinline)) void ConvolvePixels(const RunInputs* runs, size_t first, size_t pixel,
                                                size_t pixels, const ResultMatrix& result) const {
    size_t channel = 0;
    if (pixels >= kTilePixels && result.IsPlain()) {
      const PlainResult plain(result, pixel);
      for (; channel + kTileVectors * kLanes <= channels_; channel += kTileVectors * kLanes) {
        F32x4 sums[kTilePixels][kTileVectors] = {};
        Accumulate(runs, first, channel, sums, [](const float* from) { return simd::Load(from); });
        plain.StoreTile(sums, 0, channel);
      }
    }
    for (; channel + kTileVectors * kLanes <= channels_; channel += kTileVectors * kLanes) {
      F32x4 sums[kTilePixels][kTileVectors] = {};
      Accumulate(runs, first, channel, sums, [](const float* from) { return simd::Load(from); });
      result.StoreTile(sums, pixel, channel, pixels, kTileVectors * kLanes);
    }
    for (; channel < channels_; channel += kLanes) {
      const size_t count = std::min<size_t>(kLanes, channels_ - channel);
      F32x4 sums[kTilePixels][1] = {};
      Accumulate(runs, first, channel, sums,
                 [count](const float* from) { return simd::LoadPartial(from, count); });
      result.StoreTile(sums, pixel, channel, pixels, count);
    }
  }

  template <size_t kVectors, typename Load>
  TENSORLOOM_INLINE void Accumulate(const RunInputs* run, size_t first, size_t channel,
                                    F32x4 (&sums)[kTilePixels][kVectors], Load load) const {
    const size_t channels = channels_;
    const float* weights = filter_ + channel;
    const RunInputs* const end = run + num_runs_;
    do {
      const float* const* inputs = run->data() + first * kStride;
      KeepOpaque(inputs);
      TENSORLOOM_UNROLL
      for (size_t j = 0; j < kVectors; ++j) {
        F32x4 weight[kTaps];
        TENSORLOOM_UNROLL
        for (size_t tap = 0; tap < kTaps; ++tap)
          weight[tap] = load(weights + tap * channels + j * kLanes);
        TENSORLOOM_UNROLL
        for (size_t n = 0; n < kTileInputs; ++n) {
          const F32x4 x = load(inputs[n] + channel + j * kLanes);
          TENSORLOOM_UNROLL
          for (size_t i = 0; i < kTilePixels; ++i) {
            const size_t tap = n - i * kStride;
            if (tap < kTaps) sums[i][j] = simd::MulAdd(x, weight[tap], sums[i][j]);
          }
        }
      }
      weights += kTaps * channels;
    } while (++run != end);
  }

  const Window& window_;
  size_t channels_;
  const float* input_;
  const float* filter_;
  std::vector<float> zeros_;
  size_t num_runs_;
};

// Repeats each of `count` elements, so that every output channel has an input channel of its own.
std::unique_ptr<float[]> Widen(const float* input, size_t count, size_t multiplier) {
  if (count > SIZE_MAX / multiplier) throw std::bad_alloc();
  auto wide = std::make_unique_for_overwrite<float[]>(count * multiplier);
  for (size_t i = 0; i < count; ++i) std::fill_n(&wide[i * multiplier], multiplier, input[i]);
  return wide;
}

}  // namespace

void ConvolveDepthwise(const Window& window, size_t channels, size_t multiplier, const float* input,
                       const float* filter, const ResultMatrix& result) {
  if (multiplier > 1) {
    const auto wide = Widen(input, window.InputPixels() * channels, multiplier);
    return ConvolveDepthwise(window, channels * multiplier, 1, wide.get(), filter, result);
  }
  if (CanSweep(window, channels, result.epilogue)) {
    return SweepDepthwise(window, channels, input, filter, result);
  }
  const WindowAxis& width = window.axes[2];
  const auto has_runs = [&](int taps, int stride) {
    return width.taps == taps && width.stride == stride && width.dilation == 1;
  };
  if (has_runs(3, 1)) return DepthwiseKernel<3, 1>(window, channels, input, filter).Run(result);
  if (has_runs(3, 2)) return DepthwiseKernel<3, 2>(window, channels, input, filter).Run(result);
  if (has_runs(5, 1)) return DepthwiseKernel<5, 1>(window, channels, input, filter).Run(result);
  DepthwiseKernel<1, 1>(window, channels, input, filter).Run(result);
}

}  // namespace tensorloom
