// For each row of the output and block of channels, interleaves the input's rows into words and
// slides the window's columns along them.
#include "compute/int8/depthwise.h"

#include <vector>

#include "base/checked_math.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::I16x8;
using simd::I32x4;
using simd::I8x16;
using simd::kBytes;

constexpr size_t kChannels = PackedDepthwise::kChannels;
constexpr size_t kVectors = kChannels / simd::kLanes;
// The words of one pixel in a block.
constexpr size_t kPixelBytes = kVectors * kBytes;

[[maybe_unused]] TENSORLOOM_INLINE void ZipBytes(I8x16 a, I8x16 b, I16x8 (&pairs)[2]) {
  pairs[0] = reinterpret_cast<I16x8>(
      __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
  pairs[1] = reinterpret_cast<I16x8>(
      __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
}

// Writes the words of `count` pixels, `step` bytes apart in each of `rows`.
template <class Dot>
TENSORLOOM_INLINE void Interleave(const uint8_t* const (&rows)[4], size_t step, size_t count,
                                  I8x16 flip, uint8_t* to) {
#pragma clang loop unroll(disable)
  for (size_t at = 0; count > 0; --count, at += step, to += kPixelBytes) {
    KeepOpaque(to);
    const auto load = [&](size_t i) { return simd::LoadAs(rows[i] + at) ^ flip; };
    I16x8 first[2], second[2];
    if constexpr (Dot::kLevels == 4) {
      ZipBytes(load(0), load(1), first);
      ZipBytes(load(2), load(3), second);
    } else {
      const I8x16 a = load(0), b = load(1);
      first[0] = simd::Low(a), first[1] = simd::High(a);
      second[0] = simd::Low(b), second[1] = simd::High(b);
    }
    TENSORLOOM_UNROLL
    for (size_t half = 0; half < 2; ++half) {
      const I16x8 a = first[half], b = second[half];
      simd::StoreAs(to + 2 * half * kBytes,
                    __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11));
      simd::StoreAs(to + (2 * half + 1) * kBytes,
                    __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15));
    }
  }
}

struct Convolution {
  const Window& window;
  const PackedDepthwise& filter;
  const uint8_t* input;
  // A row of the input that is all padding.
  const uint8_t* padding;
  uint8_t flip;
  // In pixels of words: the padded width that the windows cover, and one window more.
  size_t width;
  // Of each word of a window, from its first.
  std::vector<uint32_t> offsets;
  std::vector<int32_t> starts;
  std::vector<float> scales;
  LevelRounder rounder;
  uint8_t* output;
};

// Two pixels at a time, which share the loads of the weights.
template <class Dot>
TENSORLOOM_INLINE void SlideWindow(const Convolution& c, const uint8_t* words,
                                   const uint8_t* weights, size_t channel, uint8_t* to) {
  const WindowAxis& axis = c.window.axes[2];
  const size_t step = axis.stride * kPixelBytes, channels = c.filter.channels;
  const uint32_t *const first = c.offsets.data(), *const last = first + c.offsets.size();
  const int32_t* starts = c.starts.data() + channel;
  const float* scales = c.scales.data() + channel;
  for (int left = axis.output; left > 0; left -= 2, words += 2 * step, to += 2 * channels) {
    I32x4 sums[2][kVectors];
    KeepOpaque(starts);
    TENSORLOOM_UNROLL
    for (size_t v = 0; v < kVectors; ++v) sums[0][v] = sums[1][v] = simd::Load(starts + 4 * v);
    const uint8_t* tap = weights;
    const uint32_t* offset = first;
#pragma clang loop unroll(disable)
    do {
      const uint8_t* pixels[2] = {words + *offset, words + *offset + step};
      KeepOpaque(tap);
      KeepOpaque(pixels[0]);
      KeepOpaque(pixels[1]);
      TENSORLOOM_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        const auto weight = simd::LoadAs<I32x4>(tap + v * kBytes);
        sums[0][v] = Dot::Add(sums[0][v], weight, simd::LoadAs<I32x4>(pixels[0] + v * kBytes));
        sums[1][v] = Dot::Add(sums[1][v], weight, simd::LoadAs<I32x4>(pixels[1] + v * kBytes));
      }
      tap += kPixelBytes;
    } while (++offset != last);
    KeepOpaque(scales);
    const simd::F32x4 factors[kVectors] = {simd::Load(scales), simd::Load(scales + 4),
                                           simd::Load(scales + 8), simd::Load(scales + 12)};
    const I8x16 levels[2] = {c.rounder.Requantize(sums[0], factors),
                             c.rounder.Requantize(sums[1], factors)};
    simd::StoreBytes(to, levels[0], channels);
    if (left > 1) simd::StoreBytes(to + channels, levels[1], channels);
  }
}

template <class Dot>
void ConvolveRows(const Convolution& c, size_t begin, size_t end, uint8_t* words) {
  const WindowAxis &height = c.window.axes[1], &width = c.window.axes[2];
  const PackedDepthwise& filter = c.filter;
  const size_t channels = filter.channels, band_bytes = c.width * kPixelBytes;
  const size_t before = std::min<size_t>(width.pad_before, c.width);
  const size_t inside = std::min<size_t>(width.input, c.width - before);
  const I8x16 flip = simd::SplatByte(c.flip);
  // The padding at the sides is the same for every row and block.
  const uint8_t* rows[4] = {c.padding, c.padding, c.padding, c.padding};
  for (size_t band = 0; band < filter.bands; ++band) {
    Interleave<Dot>(rows, 0, c.width, flip, words + band * band_bytes);
  }
  for (size_t row = begin; row < end; ++row) {
    const size_t image = row / height.output;
    const int origin = height.Origin(static_cast<int>(row % height.output));
    const uint8_t* weights = filter.weights.data<uint8_t>();
    for (size_t block = 0; block < filter.blocks(); ++block) {
      const size_t channel = filter.FirstChannel(block);
      for (size_t band = 0; band < filter.bands; ++band) {
        TENSORLOOM_UNROLL
        for (size_t i = 0; i < Dot::kLevels; ++i) {
          const int tap = std::min(static_cast<int>(band * Dot::kLevels + i), height.taps - 1);
          const int y = origin + tap * height.dilation;
          rows[i] = height.Contains(y)
                        ? c.input + (image * height.input + y) * width.input * channels + channel
                        : c.padding;
        }
        Interleave<Dot>(rows, channels, inside, flip,
                        words + band * band_bytes + before * kPixelBytes);
      }
      SlideWindow<Dot>(c, words, weights, channel,
                       c.output + row * width.output * channels + channel);
      weights += c.offsets.size() * kPixelBytes;
    }
  }
}

// With each level `multiplier` times, and room to load a whole block from the last pixel.
Tensor Repeated(const uint8_t* input, size_t size, size_t multiplier) {
  Tensor repeated(DType::kUInt8, {static_cast<int64_t>(uint64_t{size} * multiplier + kBytes)});
  uint8_t* to = repeated.mutable_data<uint8_t>();
  if (multiplier == 1) {
    std::memcpy(to, input, size);
    return repeated;
  }
  for (size_t i = 0; i < size; ++i, to += multiplier) {
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < multiplier; j += kBytes)
      simd::StoreAs(to + j, simd::SplatByte(input[i]));
  }
  return repeated;
}

}  // namespace

[[clang::minsize]] PackedDepthwise::PackedDepthwise(const uint8_t* filter, size_t rows,
                                                    size_t columns, size_t channels,
                                                    const Levels& levels)
    : channels(channels),
      // Less another zero point, a weight may need nine bits.
      words(levels.zero_point == 0 ? FastestWords() : Words::kPairs),
      bands(CeilDiv(rows, LevelsInWord(words))),
      weights(Tensor::Zeros(DType::kInt32,
                            {static_cast<int64_t>(blocks() * bands * columns), kChannels})),
      sums(Tensor::Zeros(DType::kInt32, {static_cast<int64_t>(std::max(channels, kChannels))})) {
  const size_t word = LevelsInWord(words), bits = 32 / word;
  uint32_t* const packed = weights.mutable_data<uint32_t>();
  for (size_t lane = 0; lane < blocks() * kChannels; ++lane) {
    const size_t block = lane / kChannels, channel = FirstChannel(block) + lane % kChannels;
    if (channel >= channels) break;
    uint32_t sum = 0;
    for (size_t tap = 0; tap < rows * columns; ++tap) {
      const size_t row = tap / columns, column = tap % columns;
      const uint32_t weight = levels.LevelOf(filter[tap * channels + channel]) - levels.zero_point;
      packed[((block * bands + row / word) * columns + column) * kChannels + lane % kChannels] |=
          (weight & ((1U << bits) - 1)) << (row % word * bits);
      sum += weight;
    }
    sums.mutable_data<uint32_t>()[channel] = sum;
  }
}

void ConvolveLevelsDepthwise(Window window, const uint8_t* input, const Levels& levels,
                             size_t multiplier, const PackedDepthwise& filter,
                             const Requantization& requantization, uint8_t* output) {
  const size_t channels = filter.channels;
  Tensor repeated;
  if (multiplier > 1 || channels < kChannels) {
    repeated = Repeated(input, window.InputPixels() * (channels / multiplier), multiplier);
    input = repeated.data<uint8_t>();
  }
  WindowAxis& axis = window.axes[2];
  // A stride that is never taken may be far wider than the image.
  if (axis.output == 1) axis.stride = 1;
  const int64_t width =
      int64_t{axis.output} * axis.stride + int64_t{axis.taps - 1} * axis.dilation + 1;
  Tensor scratch(DType::kUInt8,
                 {static_cast<int64_t>(ThreadCount() * filter.bands), width, kPixelBytes});
  Tensor padding(DType::kUInt8, {axis.input * static_cast<int64_t>(channels) + int64_t{kBytes}});
  std::memset(padding.mutable_data(), levels.ZeroByte(), padding.size());

  const size_t padded = filter.sums.size();
  Convolution c = {window,
                   filter,
                   input,
                   padding.data<uint8_t>(),
                   static_cast<uint8_t>(levels.flip() ^ OffsetOf(filter.words)),
                   static_cast<size_t>(width),
                   std::vector<uint32_t>(filter.bands * axis.taps),
                   std::vector<int32_t>(padded),
                   std::vector<float>(padded),
                   LevelRounder(requantization.levels),
                   output};
  for (size_t i = 0; i < c.offsets.size(); ++i) {
    c.offsets[i] = (i / axis.taps * c.width + i % axis.taps * axis.dilation) * kPixelBytes;
  }
  const auto zero = static_cast<uint32_t>(levels.zero_point + OffsetOf(filter.words));
  const uint32_t* sums = filter.sums.data<uint32_t>();
  for (size_t j = 0; j < channels; ++j) {
    c.starts[j] = static_cast<int32_t>(requantization.bias[j] - zero * sums[j]);
  }
  std::copy_n(requantization.scales, channels, c.scales.begin());

  uint8_t* const memory = scratch.mutable_data<uint8_t>();
  const size_t own_bytes = scratch.size() / ThreadCount();
  const Work work = Work::MultiplyAdds(uint64_t{window.OutputPixels()} * padded * window.Taps());
  ParallelFor(window.batch * window.axes[1].output, work,
              [&](size_t begin, size_t end, size_t thread) {
                DispatchDot(filter.words, [&]<class Dot>() {
                  ConvolveRows<Dot>(c, begin, end, memory + thread * own_bytes);
                });
              });
}

}  // namespace tensorloom
