// Multiplies a few output pixels at a time by the transposed filter, and adds the resulting patches
// into the input while they are in the cache. No product is wasted on strides or on padding.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "compute/convolution_gradients.h"
#include "compute/depthwise.h"
#include "compute/gemm_kernel.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::kLanes;

// Patches wait in the first-level cache if they can, but a large filter needs some rows to pay for
// reading it.
constexpr size_t kBlockElements = 6 * 1024;
constexpr size_t kFewestBlockPixels = 32;

TENSORLOOM_INLINE void AddRun(const float* from, size_t count, float* to) {
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + kLanes <= count; i += kLanes) {
    simd::Store(to + i, simd::Load(to + i) + simd::Load(from + i));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) to[i] += from[i];
}

void AddPatches(const Window& window, const ChannelGroups& channels, const float* patches,
                size_t first_pixel, size_t pixels, float* input) {
  const size_t size = channels.group_inputs;
  const size_t stride = channels.inputs();
  const size_t patch_size = window.Taps() * size;
  const int dilation = window.axes[2].dilation;
  const bool is_adjacent = channels.groups == 1 && dilation == 1;
  WindowCursor cursor(window, first_pixel);
  for (; pixels > 0; --pixels, cursor.Next(), patches += patch_size) {
    cursor.ForEachRow([&](size_t tap, size_t pixel, size_t taps) {
      if (is_adjacent) return AddRun(patches + tap * size, taps * size, input + pixel * stride);
      for (size_t k = 0; k < taps; ++k) {
        AddRun(patches + (tap + k) * size, size, input + (pixel + k * dilation) * stride);
      }
    });
  }
}

void MultiplyAndAddPatches(const Window& window, const ChannelGroups& channels, const float* filter,
                           const float* upstream, float* input) {
  const size_t pixels = window.OutputPixels();
  const MatrixView<float> weights = channels.FilterMatrix(filter, window.Taps());
  const auto gradients = MatrixView<float>::Dense(upstream, pixels, channels.outputs());
  const size_t patch_size = weights.rows;
  const size_t block = std::min(
      pixels, std::max(kFewestBlockPixels, kBlockElements / patch_size / kStripRows * kStripRows));
  // Windows overlap, so the threads take whole images.
  const size_t threads = window.batch > 1 ? ThreadCount() : 1;
  const size_t image_pixels = pixels / window.batch;
  const Work work = Work::MultiplyAdds(uint64_t{pixels} * patch_size * channels.group_outputs);
  if (patch_size > SIZE_MAX / block / threads) throw std::bad_alloc();
  const auto scratch = std::make_unique_for_overwrite<float[]>(threads * block * patch_size);
  for (size_t group = 0; group < channels.groups; ++group) {
    const size_t column = group * channels.group_outputs;
    const PackedMatrix packed(
        weights.Block(0, column, patch_size, channels.group_outputs).Transposed());
    ParallelFor(window.batch, work, [&](size_t first_image, size_t end_image, size_t thread) {
      float* patches = &scratch[thread * block * patch_size];
      const size_t end = end_image * image_pixels;
      for (size_t pixel = first_image * image_pixels; pixel < end; pixel += block) {
        const size_t count = std::min(block, end - pixel);
        Gemm(gradients.Block(pixel, column, count, channels.group_outputs), packed,
             {patches, patch_size});
        AddPatches(window, channels, patches, pixel, count, input + group * channels.group_inputs);
      }
    });
  }
}

// Without strides, the gradient is a convolution of `upstream` with the mirrored filter.
void ConvolveMirrored(Window window, size_t channels, const float* filter, const float* upstream,
                      float* input) {
  for (WindowAxis& axis : window.axes) {
    std::swap(axis.input, axis.output);
    axis.pad_before = (axis.taps - 1) * axis.dilation - axis.pad_before;
  }
  const size_t taps = window.Taps();
  std::vector<float> mirrored(taps * channels);
  for (size_t tap = 0; tap < taps; ++tap) {
    std::copy_n(filter + tap * channels, channels, &mirrored[(taps - 1 - tap) * channels]);
  }
  ConvolveDepthwise(window, channels, 1, upstream, mirrored.data(), {input, channels});
}

template <typename T>
void SpreadPlainly(const Window& window, const ChannelGroups& channels, const T* filter,
                   const T* upstream, T* input) {
  const size_t outputs = channels.outputs();
  WindowCursor cursor(window, 0);
  for (size_t left = window.OutputPixels(); left > 0; --left, cursor.Next(), upstream += outputs) {
    cursor.ForEachTap([&](size_t tap, size_t pixel) {
      T* to = input + pixel * channels.inputs();
      const T* weights = filter + tap * channels.group_inputs * outputs;
      if constexpr (std::is_same_v<T, float>) {
        if (channels.IsOneToOne()) {
          for (size_t i = 0; i < outputs; ++i) to[i] += weights[i] * upstream[i];
          return;
        }
      }
      for (size_t first = 0; first < outputs; first += channels.group_outputs) {
        for (size_t k = 0; k < channels.group_inputs; ++k, ++to) {
#pragma clang loop vectorize(disable) unroll(disable)
          for (size_t i = first; i < first + channels.group_outputs; ++i) {
            *to += weights[k * outputs + i] * upstream[i];
          }
        }
      }
    });
  }
}

}  // namespace

template <typename T>
void ConvolveBackToInput(const Window& window, const ChannelGroups& channels, const T* filter,
                         const T* upstream, T* input_gradient) {
  if constexpr (std::is_same_v<T, float>) {
    if (channels.groups == 1 && window.IsPointwise()) {
      return Gemm(MatrixView<float>::Dense(upstream, window.OutputPixels(), channels.outputs()),
                  channels.FilterMatrix(filter, 1).Transposed(),
                  {input_gradient, channels.inputs()});
    }
    const auto has_no_stride = [](const WindowAxis& axis) { return axis.stride == 1; };
    if (channels.IsOneToOne() && std::ranges::all_of(window.axes, has_no_stride)) {
      return ConvolveMirrored(window, channels.groups, filter, upstream, input_gradient);
    }
  }
  std::fill_n(input_gradient, window.InputPixels() * channels.inputs(), T{});
  if constexpr (std::is_same_v<T, float>) {
    if (!channels.IsOneToOne()) {
      return MultiplyAndAddPatches(window, channels, filter, upstream, input_gradient);
    }
  }
  SpreadPlainly(window, channels, filter, upstream, input_gradient);
}

template void ConvolveBackToInput(const Window&, const ChannelGroups&, const float*, const float*,
                                  float*);
template void ConvolveBackToInput(const Window&, const ChannelGroups&, const double*, const double*,
                                  double*);
template void ConvolveBackToInput(const Window&, const ChannelGroups&, const uint32_t*,
                                  const uint32_t*, uint32_t*);

}  // namespace tensorloom
