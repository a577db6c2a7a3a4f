// Integer kernels against naive loops. Natively the dot product reads its words as Arm does, which
// no WebAssembly test on x86 can, and the sanitizers watch every edge.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "compute/int8/depthwise.h"
#include "compute/int8/product.h"

namespace tensorloom {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes IrregularBytes(size_t size, uint32_t state) {
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = (state = state * 1664525 + 1013904223) >> 24;
  return bytes;
}

TEST(Int8Test, ProbeFindsSignedBytes) { EXPECT_EQ(FastestWords(), Words::kSignedBytes); }

TEST(Int8Test, ProductsAreExactAtEveryEdge) {
  for (const size_t rows : {1, 2, 4, 5, 131}) {
    for (const size_t depth : {1, 3, 4, 17, 37}) {
      for (const size_t columns : {1, 8, 11}) {
        const Bytes a = IrregularBytes(rows * depth, 1), b = IrregularBytes(depth * columns, 2);
        std::vector<int32_t> expected(rows * columns), actual(rows * columns);
        for (size_t i = 0; i < expected.size(); ++i) {
          for (size_t k = 0; k < depth; ++k) {
            expected[i] += static_cast<int8_t>(a[i / columns * depth + k]) *
                           static_cast<int8_t>(b[k * columns + i % columns]);
          }
        }
        const PackedLevels right(MatrixView<uint8_t>::Dense(b.data(), depth, columns), {});
        MultiplyToInts(LevelRows::Dense(a.data(), rows, depth, {}), right, actual.data());
        EXPECT_EQ(actual, expected) << rows << "x" << depth << "x" << columns;
      }
    }
  }
}

// A depthwise convolution is also a grouped one, so both kernels must give the same naive levels.
void CheckDepthwise(size_t channels, int taps, int stride, const Levels& weight_levels) {
  const Levels levels = {weight_levels.is_unsigned, -9};
  Window window = {2, {}};
  for (const int axis : {1, 2}) window.axes[axis] = {7, 6 / stride + 1, taps, stride, 1, taps / 2};
  const Bytes input = IrregularBytes(window.InputPixels() * channels, 3);
  const Bytes filter = IrregularBytes(window.Taps() * channels, 4);
  const std::vector<int32_t> bias(channels, 1000);
  const std::vector<float> scales(channels, 1.0F / 512);

  Bytes expected(window.OutputPixels() * channels);
  for (size_t i = 0; i < expected.size(); ++i) {
    const size_t channel = i % channels;
    int sum = bias[channel];
    WindowCursor(window, i / channels).ForEachTap([&](size_t tap, size_t pixel) {
      sum += (levels.LevelOf(input[pixel * channels + channel]) - levels.zero_point) *
             (levels.LevelOf(filter[tap * channels + channel]) - weight_levels.zero_point);
    });
    const int level = static_cast<int>(std::nearbyint(sum / 512.0)) + levels.zero_point;
    expected[i] = static_cast<uint8_t>(std::clamp(level, -128, 127)) ^ levels.flip();
  }

  const Requantization requantization = {bias.data(), scales.data(), levels};
  Bytes depthwise(expected.size()), grouped(expected.size());
  ConvolveLevelsDepthwise(window, input.data(), levels, 1,
                          PackedDepthwise(filter.data(), taps, taps, channels, weight_levels),
                          requantization, depthwise.data());
  for (size_t channel = 0; channel < channels; ++channel) {
    const LevelRows patches = {input.data() + channel,
                               input.data() + input.size(),
                               window.OutputPixels(),
                               levels,
                               &window,
                               1,
                               channels};
    const PackedLevels column({filter.data() + channel, window.Taps(), 1, channels}, weight_levels);
    MultiplyToLevels(patches, column, requantization, grouped.data() + channel, channels);
  }
  EXPECT_EQ(depthwise, expected);
  EXPECT_EQ(grouped, expected);
}

TEST(Int8Test, ConvolutionsAreExactAtEveryEdge) {
  for (const size_t channels : {1, 15, 16, 21}) {
    for (const int taps : {1, 3, 5}) {
      SCOPED_TRACE(testing::Message() << channels << " channels, " << taps << " taps");
      CheckDepthwise(channels, taps, 1, {});
      CheckDepthwise(channels, taps, 2, {true, 23});
    }
  }
}

}  // namespace
}  // namespace tensorloom
