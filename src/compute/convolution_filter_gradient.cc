// The filter's gradient is a product whose depth runs over the output pixels. Its left-hand panels
// are packed straight from the input, where each element is at a window's origin plus an offset.
#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/limits.h"
#include "compute/convolution_gradients.h"
#include "compute/gemm_kernel.h"
#include "compute/plain_products.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// The same window over an input that holds its own padding.
Window WithoutPadding(Window window) {
  for (WindowAxis& axis : window.axes) {
    const int reach = (axis.output - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    axis.input = std::max(reach, axis.pad_before + axis.input);
    axis.pad_before = 0;
  }
  return window;
}

// False when the padding dwarfs the input, as it can with a large dilation.
bool IsWorthPadding(const Window& window, size_t channels) {
  constexpr double kLargestGrowth = 32;
  double pixels = static_cast<double>(window.batch);
  for (const WindowAxis& axis : WithoutPadding(window).axes) pixels *= axis.input;
  return pixels <= kLargestGrowth * window.InputPixels() &&
         pixels * channels * sizeof(float) < kMaxTensorBytes / 4.0;
}

// An input with zeros around it, and where its windows and their taps lie, in elements.
struct PaddedInput {
  PaddedInput(const Window& window, size_t channels, const float* input) : data(input) {
    const Window padded = WithoutPadding(window);
    if (padded.InputPixels() != window.InputPixels()) Pad(window, padded, channels);
    origins.resize(padded.OutputPixels());
    WindowCursor cursor(padded, 0);
    taps.resize(padded.Taps());
    cursor.ForEachTap([&](size_t tap, size_t pixel) { taps[tap] = pixel * channels; });
    for (size_t& origin : origins) {
      origin = cursor.InputPixel(cursor.Origin(0), cursor.Origin(1), cursor.Origin(2)) * channels;
      cursor.Next();
    }
  }

  void Pad(const Window& window, const Window& padded, size_t channels) {
    const auto& [depth, height, width] = window.axes;
    copy.resize(padded.InputPixels() * channels);
    const size_t row_size = width.input * channels;
    for (size_t plane = 0; plane < window.batch * depth.input; ++plane) {
      const size_t z =
          plane / depth.input * padded.axes[0].input + plane % depth.input + depth.pad_before;
      for (int y = 0; y < height.input; ++y, data += row_size) {
        const size_t row = z * padded.axes[1].input + y + height.pad_before;
        std::copy_n(data, row_size,
                    &copy[(row * padded.axes[2].input + width.pad_before) * channels]);
      }
    }
    data = copy.data();
  }

  const float* data;
  std::vector<float> copy;
  std::vector<size_t> origins;
  std::vector<size_t> taps;
};

// A matrix with a row for each tap and channel of one group, and a column for each output pixel.
class PatchColumns final : public RowSource {
 public:
  PatchColumns(const PaddedInput& input, size_t first_channel, size_t channels)
      : input_(input), data_(input.data + first_channel), channels_(channels) {}

  void PackPanel(size_t row, size_t rows, size_t column, size_t depth,
                 float* panel) const override {
    const float* from[kPanelRows];
    bool is_adjacent = true;
    for (size_t i = 0; i < kPanelRows; ++i) {
      const size_t at = row + std::min(i, rows - 1);
      from[i] = data_ + input_.taps[at / channels_] + at % channels_;
      is_adjacent &= from[i] == from[0] + i;
    }
    const size_t* origins = &input_.origins[column];
    if (is_adjacent) {
      for (size_t k = 0; k < depth; ++k) {
        simd::Store(panel + k * kPanelRows, simd::Load(from[0] + origins[k]));
      }
      return;
    }
    for (size_t k = 0; k < depth; ++k) {
      const size_t at = origins[k];
      simd::Store(panel + k * kPanelRows,
                  F32x4{from[0][at], from[1][at], from[2][at], from[3][at]});
    }
  }

 private:
  const PaddedInput& input_;
  const float* data_;
  size_t channels_;
};

// Adds to kVectors vectors of one tap's gradient the products over some pixels.
template <size_t kVectors, typename Load>
TENSORLOOM_INLINE void SumProducts(const float* input, std::span<const size_t> origins,
                                   const float* upstream, size_t stride, F32x4 (&sums)[kVectors],
                                   Load load) {
  for (const size_t origin : origins) {
    TENSORLOOM_UNROLL
    for (size_t j = 0; j < kVectors; ++j) {
      sums[j] =
          simd::MulAdd(load(input + origin + j * kLanes), load(upstream + j * kLanes), sums[j]);
    }
    upstream += stride;
  }
}

void SumDepthwise(const PaddedInput& input, size_t channels, const float* upstream, float* filter) {
  constexpr size_t kBlockPixels = 32;
  constexpr size_t kVectors = 4;
  const size_t pixels = input.origins.size();
  for (size_t pixel = 0; pixel < pixels; pixel += kBlockPixels) {
    const std::span origins(&input.origins[pixel], std::min(kBlockPixels, pixels - pixel));
    const float* gradients = upstream + pixel * channels;
    float* to = filter;
    for (const size_t tap : input.taps) {
      size_t i = 0;
      for (; i + kVectors * kLanes <= channels; i += kVectors * kLanes) {
        F32x4 sums[kVectors] = {};
        SumProducts(input.data + tap + i, origins, gradients + i, channels, sums,
                    [](const float* from) { return simd::Load(from); });
        TENSORLOOM_UNROLL
        for (size_t j = 0; j < kVectors; ++j) {
          simd::Store(to + i + j * kLanes, simd::Load(to + i + j * kLanes) + sums[j]);
        }
      }
      for (; i < channels; i += kLanes) {
        const size_t count = std::min<size_t>(kLanes, channels - i);
        const auto load = [count](const float* from) {
          return count == kLanes ? simd::Load(from) : simd::LoadPartial(from, count);
        };
        F32x4 sums[1] = {};
        SumProducts(input.data + tap + i, origins, gradients + i, channels, sums, load);
        simd::StorePartial(to + i, load(to + i) + sums[0], count);
      }
      to += channels;
    }
  }
}

void MultiplyPatches(const Window& window, const ChannelGroups& channels, const float* input,
                     const float* upstream, float* filter) {
  const PaddedInput padded(window, channels.inputs(), input);
  if (channels.IsOneToOne()) return SumDepthwise(padded, channels.groups, upstream, filter);
  const size_t pixels = window.OutputPixels();
  const auto gradients = MatrixView<float>::Dense(upstream, pixels, channels.outputs());
  for (size_t group = 0; group < channels.groups; ++group) {
    const size_t column = group * channels.group_outputs;
    Gemm(PatchColumns(padded, group * channels.group_inputs, channels.group_inputs),
         window.Taps() * channels.group_inputs,
         PackedMatrix(gradients.Block(0, column, pixels, channels.group_outputs)),
         {filter + column, channels.outputs()});
  }
}

}  // namespace

template <typename T>
void ConvolveBackToFilter(const Window& window, const ChannelGroups& channels, const T* input,
                          const T* upstream, T* filter_gradient) {
  const size_t outputs = channels.outputs();
  std::fill_n(filter_gradient, window.Taps() * channels.group_inputs * outputs, T{});
  if constexpr (std::is_same_v<T, float>) {
    if (IsWorthPadding(window, channels.inputs())) {
      return MultiplyPatches(window, channels, input, upstream, filter_gradient);
    }
  }
  WindowCursor cursor(window, 0);
  for (size_t left = window.OutputPixels(); left > 0; --left, cursor.Next(), upstream += outputs) {
    cursor.ForEachTap([&](size_t tap, size_t pixel) {
      const T* x = input + pixel * channels.inputs();
      T* sums = filter_gradient + tap * channels.group_inputs * outputs;
      for (size_t first = 0; first < outputs; first += channels.group_outputs) {
        for (size_t k = 0; k < channels.group_inputs; ++k) {
          AddScaled(*x++, upstream + first, channels.group_outputs, sums + k * outputs + first);
        }
      }
    });
  }
}

template void ConvolveBackToFilter(const Window&, const ChannelGroups&, const float*, const float*,
                                   float*);
template void ConvolveBackToFilter(const Window&, const ChannelGroups&, const double*,
                                   const double*, double*);

}  // namespace tensorloom
