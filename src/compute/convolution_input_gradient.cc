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
#include "compute/strided_copy.h"
#include "compute/winograd.h"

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

// Some whole rows of one image of the input, and those of the output whose windows reach them.
struct Band {
  [[gnu::noinline]] Band(const Window& window, size_t index, size_t bands_in_image) {
    const auto& [depth, height, width] = window.axes;
    const size_t image = index / bands_in_image, part = index % bands_in_image;
    const int input_rows = depth.input * height.input, output_rows = depth.output * height.output;
    const auto top = static_cast<int>(uint64_t{part} * input_rows / bands_in_image);
    const auto bottom = static_cast<int>(uint64_t{part + 1} * input_rows / bands_in_image);
    int first = 0, end = output_rows;
    if (bands_in_image > 1) {
      const int reach = (height.taps - 1) * height.dilation;
      while (first < end && height.Origin(first) + reach < top) ++first;
      while (first < end && height.Origin(end - 1) >= bottom) --end;
    }
    first_input = (image * input_rows + top) * width.input;
    end_input = (image * input_rows + bottom) * width.input;
    first_output = (image * output_rows + first) * width.output;
    end_output = (image * output_rows + end) * width.output;
  }

  // Pixels.
  size_t first_input;
  size_t end_input;
  size_t first_output;
  size_t end_output;
};

void AddPatches(const Window& window, const ChannelGroups& channels, const Band& band,
                const float* patches, size_t first_pixel, size_t pixels, float* input) {
  const size_t size = channels.group_inputs;
  const size_t stride = channels.inputs();
  const size_t patch_size = window.Taps() * size;
  const int dilation = window.axes[2].dilation;
  const bool is_adjacent = channels.groups == 1 && dilation == 1;
  WindowCursor cursor(window, first_pixel);
  for (; pixels > 0; --pixels, cursor.Next(), patches += patch_size) {
    cursor.ForEachRow([&](size_t tap, size_t pixel, size_t taps) {
      if (pixel < band.first_input || pixel >= band.end_input) return;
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
  // Windows overlap, so the threads take whole images if there are enough. Otherwise both of two
  // bands multiply the rows where they meet.
  const size_t threads = ThreadCount();
  constexpr size_t kFewestBandRows = 4;
  const size_t most_bands = IsAbsent(window.axes[0]) ? window.axes[1].output / kFewestBandRows : 1;
  const size_t bands = std::max<size_t>(1, std::min(threads / window.batch, most_bands));
  const Work work = Work::MultiplyAdds(uint64_t{pixels} * patch_size * channels.group_outputs);
  if (patch_size > SIZE_MAX / block / threads) throw std::bad_alloc();
  const auto scratch = std::make_unique_for_overwrite<float[]>(threads * block * patch_size);
  for (size_t group = 0; group < channels.groups; ++group) {
    const size_t column = group * channels.group_outputs;
    const PackedMatrix packed(
        weights.Block(0, column, patch_size, channels.group_outputs).Transposed());
    ParallelFor(window.batch * bands, work, [&](size_t begin, size_t end, size_t thread) {
      float* patches = &scratch[thread * block * patch_size];
      // Whole images that follow each other are one band.
      for (size_t step = bands == 1 ? end - begin : 1; begin < end; begin += step) {
        Band band(window, begin, bands);
        const Band last(window, begin + step - 1, bands);
        band.end_input = last.end_input;
        for (size_t pixel = band.first_output; pixel < last.end_output; pixel += block) {
          const size_t count = std::min(block, last.end_output - pixel);
          Gemm(gradients.Block(pixel, column, count, channels.group_outputs), packed,
               {patches, patch_size});
          AddPatches(window, channels, band, patches, pixel, count,
                     input + group * channels.group_inputs);
        }
      }
    });
  }
}

// Without strides, the gradient is a convolution of `upstream` with the mirrored filter.
Window Mirror(Window window) {
  for (WindowAxis& axis : window.axes) {
    std::swap(axis.input, axis.output);
    axis.pad_before = (axis.taps - 1) * axis.dilation - axis.pad_before;
  }
  return window;
}

// Reverses the taps, and transposes the matrix of each.
[[gnu::cold]] Tensor MirrorFilter(const float* filter, size_t taps, size_t rows, size_t columns) {
  const Shape shape = {static_cast<int64_t>(taps), static_cast<int64_t>(columns),
                       static_cast<int64_t>(rows)};
  const int64_t tap_size = shape.dim(1) * shape.dim(2);
  Tensor mirrored(DType::kFloat32, shape);
  StridedCopy(sizeof(float), shape.dims(),
              reinterpret_cast<const std::byte*>(filter + (taps - 1) * rows * columns),
              {-tap_size, 1, shape.dim(1)}, mirrored.mutable_data(), {tap_size, shape.dim(2), 1});
  return mirrored;
}

// Returns false unless the mirrored convolution is the faster way.
bool ConvolveMirrored(const Window& forward, const ChannelGroups& channels, const float* filter,
                      const float* upstream, float* input) {
  const Window window = Mirror(forward);
  const size_t inputs = channels.inputs(), outputs = channels.outputs();
  if (channels.IsOneToOne()) {
    const Tensor mirrored = MirrorFilter(filter, window.Taps(), 1, outputs);
    ConvolveDepthwise(window, outputs, 1, upstream, mirrored.data<float>(), {input, inputs});
    return true;
  }
  const std::optional<WinogradPlan> plan = WinogradPlan::Choose(
      window, {channels.groups, outputs, inputs}, WinogradPlan::Filter::kMirrored);
  if (!plan || !SuitsWinograd(window, outputs, upstream)) return false;
  const Tensor transformed = TransformFilter(
      plan->form, MirrorFilter(filter, window.Taps(), inputs, outputs).data<float>());
  if (transformed) ConvolveWinograd(*plan, window, upstream, transformed, {input, inputs});
  return static_cast<bool>(transformed);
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
    if (std::ranges::all_of(window.axes, has_no_stride) &&
        ConvolveMirrored(window, channels, filter, upstream, input_gradient)) {
      return;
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
