// Convolution and pooling against naive loops, over window shapes and the edges of their tiles.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "compute/convolution.h"
#include "compute/plain_products.h"
#include "compute/pooling.h"
#include "compute/product_test_data.h"
#include "compute/winograd.h"

namespace tensorloom {
namespace {

WindowAxis Axis(int input, int taps, int stride = 1, int dilation = 1, int before = 0,
                int after = 0) {
  const int output = (input + before + after - (taps - 1) * dilation - 1) / stride + 1;
  return {input, output, taps, stride, dilation, before};
}

Window Images(size_t batch, WindowAxis height, WindowAxis width) {
  return {batch, {WindowAxis{}, height, width}};
}

// Windows whose every position touches the input.
std::vector<Window> PoolingWindows() {
  std::vector<Window> windows = {
      Images(1, Axis(1, 1), Axis(1, 1)),
      Images(2, Axis(3, 1), Axis(5, 1)),
      Images(2, Axis(5, 1, 2), Axis(9, 1, 2)),
      Images(1, Axis(4, 4), Axis(6, 6)),
      Images(2, Axis(6, 2, 2), Axis(11, 2, 3)),
      Images(1, Axis(2, 5, 1, 1, 2, 2), Axis(2, 5, 1, 1, 2, 2)),
      Images(1, Axis(3, 2), Axis(14, 5, 1, 1, 2, 2)),
      Images(1, Axis(1, 1), Axis(70, 3, 1, 1, 1, 1)),
      Images(1, Axis(1, 1), Axis(135, 3, 2, 1, 1, 1)),
      {2, {Axis(4, 2, 2, 1, 1, 0), Axis(3, 2), Axis(6, 3, 1, 1, 1, 1)}},
  };
  for (int width = 1; width <= 10; ++width) {
    windows.push_back(Images(2, Axis(3, 3, 1, 1, 1, 1), Axis(width, 3, 1, 1, 1, 1)));
    windows.push_back(Images(1, Axis(4, 3, 2, 1, 0, 1), Axis(width + 1, 3, 2, 1, 0, 1)));
  }
  return windows;
}

std::vector<Window> ConvolutionWindows() {
  std::vector<Window> windows = PoolingWindows();
  windows.push_back(Images(2, Axis(7, 3, 1, 2), Axis(12, 3, 1, 2, 2, 2)));
  windows.push_back(Images(1, Axis(5, 2, 2, 3, 4, 1), Axis(9, 2, 3, 2, 1, 5)));
  windows.push_back(Images(1, Axis(2, 1, 1, 1, 2, 2), Axis(3, 3, 1, 1, 7, 7)));
  windows.push_back(Images(1, Axis(2, 1, 1, 1, 1, 0), Axis(3, 1, 1, 1, 0, 1)));
  return windows;
}

// Calls visit(output_pixel, tap, input_pixel) for every tap that is in the input.
template <typename Visit>
void ForEachTapNaively(const Window& window, Visit visit) {
  for (size_t pixel = 0; pixel < window.OutputPixels(); ++pixel) {
    for (size_t tap = 0; tap < window.Taps(); ++tap) {
      size_t pixel_rest = pixel, tap_rest = tap, input_pixel = 0, stride = 1;
      bool inside = true;
      for (int i = 2; i >= 0; --i) {
        const WindowAxis& axis = window.axes[i];
        const int at = static_cast<int>(pixel_rest % axis.output) * axis.stride +
                       static_cast<int>(tap_rest % axis.taps) * axis.dilation - axis.pad_before;
        inside = inside && at >= 0 && at < axis.input;
        input_pixel += at * stride;
        stride *= axis.input;
        pixel_rest /= axis.output;
        tap_rest /= axis.taps;
      }
      if (inside) visit(pixel, tap, pixel_rest * stride + input_pixel);
    }
  }
}

void CheckConvolution(const Window& window, const ChannelGroups& channels, Activation activation) {
  SCOPED_TRACE(testing::Message() << channels.groups << " groups of " << channels.group_inputs
                                  << " to " << channels.group_outputs);
  const size_t outputs = channels.outputs();
  const std::vector<float> input = SmallIntegers(window.InputPixels() * channels.inputs(), 1);
  const std::vector<float> filter =
      SmallIntegers(window.Taps() * channels.group_inputs * outputs, 2);
  std::vector<float> sums(window.OutputPixels() * outputs);
  ForEachTapNaively(window, [&](size_t pixel, size_t tap, size_t input_pixel) {
    for (size_t j = 0; j < outputs; ++j) {
      const size_t first =
          (input_pixel * channels.groups + j / channels.group_outputs) * channels.group_inputs;
      for (size_t k = 0; k < channels.group_inputs; ++k) {
        sums[pixel * outputs + j] +=
            input[first + k] * filter[(tap * channels.group_inputs + k) * outputs + j];
      }
    }
  });

  std::vector<float> result(sums.size(), NAN);
  Convolve(window, channels, input.data(), filter.data(), nullptr, {}, result.data());
  EXPECT_EQ(result, sums);

  FullEpilogue full(window.OutputPixels(), outputs, activation);
  const PackedGroups packed =
      PackColumnGroups(channels.FilterMatrix(filter.data(), window.Taps()), channels.groups);
  Convolve(window, channels, input.data(), filter.data(), &packed, full.epilogue, result.data());
  EXPECT_EQ(result, full.AppliedTo(sums));

  full.DropAddend();
  Convolve(window, channels, input.data(), filter.data(), &packed, full.epilogue, result.data());
  EXPECT_EQ(result, full.AppliedTo(sums));

  PlainConvolve(window, channels, input.data(), filter.data(), result.data());
  EXPECT_EQ(result, sums);
}

void CheckOverWindows(const std::vector<ChannelGroups>& channel_cases) {
  const std::vector<Window> windows = ConvolutionWindows();
  for (size_t i = 0; i < windows.size(); ++i) {
    SCOPED_TRACE(testing::Message() << "window " << i);
    for (const ChannelGroups& channels : channel_cases) {
      CheckConvolution(windows[i], channels, kActivations[i % std::size(kActivations)]);
    }
  }
}

TEST(Convolve, MatchesWithOneGroup) {
  CheckOverWindows({{1, 1, 1}, {1, 1, 9}, {1, 3, 8}, {1, 4, 12}, {1, 5, 7}, {1, 9, 3}});
}

TEST(Convolve, MatchesWithGroups) { CheckOverWindows({{2, 3, 5}, {3, 4, 8}, {2, 1, 8}}); }

TEST(Convolve, MatchesDepthwise) {
  CheckOverWindows({{2, 1, 1}, {3, 1, 1}, {4, 1, 1}, {8, 1, 1}, {13, 1, 1}, {23, 1, 1}, {3, 1, 3}});
}

TEST(Convolve, MatchesDepthwiseOnAnInputTooLargeForTheNearCaches) {
  for (const int stride : {1, 2}) {
    const Window window = Images(1, Axis(23, 3, stride, 1, 1, 1), Axis(135, 3, stride, 1, 1, 1));
    CheckConvolution(window, {66, 1, 1}, Activation::kRelu6);
  }
}

TEST(Convolve, MatchesWhenADepthBlockEndsInsideATap) {
  const Window window = Images(1, Axis(4, 3, 1, 1, 1, 1), Axis(9, 3, 1, 1, 1, 1));
  CheckConvolution(window, {1, 50, 5}, Activation::kRelu);
  CheckConvolution(window, {2, 91, 2}, Activation::kRelu);
  CheckConvolution(Images(1, Axis(1, 1), Axis(6, 2, 1, 1, 1, 0)), {1, 801, 3}, Activation::kRelu);
}

void CheckWinograd(const Window& window, const ChannelGroups& channels) {
  const std::vector<float> input = SmallIntegers(window.InputPixels() * channels.inputs(), 1);
  std::vector<float> filter =
      SmallIntegers(window.Taps() * channels.inputs() * channels.outputs(), 2);
  for (float& weight : filter) weight *= 0.01f;
  const std::optional<WinogradPlan> plan = WinogradPlan::Choose(window, channels);
  if (!plan) FAIL() << "The direct form was chosen";
  ASSERT_TRUE(SuitsWinograd(window, channels.inputs(), input.data()));
  const Tensor transformed = TransformFilter(plan->form, filter.data());
  ASSERT_TRUE(static_cast<bool>(transformed));

  std::vector<float> sums(window.OutputPixels() * channels.outputs()), result(sums.size(), NAN);
  PlainConvolve(window, channels, input.data(), filter.data(), sums.data());
  ConvolveWinograd(*plan, window, input.data(), transformed, {result.data(), channels.outputs()});
  for (size_t i = 0; i < sums.size(); ++i) ASSERT_NEAR(result[i], sums[i], 1e-3) << "at " << i;
}

TEST(Winograd, MatchesWithTilesAndVectorsLeftOver) {
  const auto same = [](int input, int taps) {
    return Axis(input, taps, 1, 1, (taps - 1) / 2, taps / 2);
  };
  CheckWinograd(Images(2, same(9, 3), same(13, 3)), {1, 33, 70});
  CheckWinograd(Images(37, same(2, 3), same(2, 3)), {1, 48, 48});
  CheckWinograd(Images(3, same(11, 5), same(14, 5)), {1, 19, 23});
  CheckWinograd(Images(2, same(6, 3), same(101, 39)), {1, 6, 8});
}

TEST(Pooling, LeavesThePaddingOut) {
  for (const Window& window : PoolingWindows()) {
    for (const size_t channels : {1, 3, 4, 7, 16, 23}) {
      const std::vector<float> input = SmallIntegers(window.InputPixels() * channels, 1);
      const size_t size = window.OutputPixels() * channels;
      std::vector<float> maxima(size, -INFINITY), averages(size), counts(size);
      ForEachTapNaively(window, [&](size_t pixel, size_t /*tap*/, size_t input_pixel) {
        for (size_t j = 0; j < channels; ++j) {
          const size_t at = pixel * channels + j;
          maxima[at] = std::max(maxima[at], input[input_pixel * channels + j]);
          averages[at] += input[input_pixel * channels + j];
          ++counts[at];
        }
      });
      for (size_t i = 0; i < size; ++i) averages[i] /= counts[i];

      std::vector<float> result(size, NAN);
      MaxPool(window, channels, input.data(), result.data());
      EXPECT_EQ(result, maxima);
      AveragePool(window, channels, input.data(), result.data());
      EXPECT_EQ(result, averages);
    }
  }
}

TEST(Pooling, MaximumPassesOverNan) {
  const std::vector<float> input = {NAN, 1, NAN, -INFINITY, NAN, 2, NAN, NAN, -INFINITY, 3};
  std::vector<float> result(5);
  MaxPool(Images(1, Axis(1, 1), Axis(2, 2)), 5, input.data(), result.data());
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  EXPECT_EQ(result, (std::vector<float>{2, 1, kLowest, kLowest, 3}));
}

}  // namespace
}  // namespace tensorloom
