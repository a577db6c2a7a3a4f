// Pooling: lists the input pixels under each window, then reduces them channel by channel.
#include "compute/pooling.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "compute/codegen.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// The offsets, in elements, of the input pixels under one window.
using Offsets = std::span<const size_t>;

struct Maximum {
  template <typename T>
  static constexpr T kStart = std::numeric_limits<T>::lowest();

  template <typename T>
  static T Add(T best, T x) {
    return std::max(best, x);
  }
  static F32x4 Add(F32x4 best, F32x4 x) { return simd::FastMax(best, x); }

  template <typename T>
  static T Finish(T best, T /*count*/) {
    return best;
  }
};

struct Average {
  template <typename T>
  static constexpr T kStart = 0;

  template <typename T>
  static T Add(T sum, T x) {
    return sum + x;
  }

  template <typename T>
  static T Finish(T sum, T count) {
    return sum / count;
  }
};

// Reduces channels from `channel` on, kVectors vectors at a time, and returns the first one left.
template <typename Reducer, size_t kVectors>
TENSORLOOM_INLINE size_t ReduceVectors(Offsets offsets, size_t channel, size_t channels,
                                       const float* input, float* output) {
  const F32x4 start = SplatOnce(&Reducer::template kStart<float>);
  const F32x4 count = simd::Splat(static_cast<float>(offsets.size()));
  for (; channel + kVectors * kLanes <= channels; channel += kVectors * kLanes) {
    F32x4 totals[kVectors];
    TENSORLOOM_UNROLL
    for (size_t j = 0; j < kVectors; ++j) totals[j] = start;
    for (const size_t offset : offsets) {
      TENSORLOOM_UNROLL
      for (size_t j = 0; j < kVectors; ++j) {
        totals[j] = Reducer::Add(totals[j], simd::Load(input + offset + channel + j * kLanes));
      }
    }
    TENSORLOOM_UNROLL
    for (size_t j = 0; j < kVectors; ++j) {
      simd::Store(output + channel + j * kLanes, Reducer::Finish(totals[j], count));
    }
  }
  return channel;
}

template <typename Reducer, typename T>
void ReducePixel(Offsets offsets, size_t channels, const void* untyped_input, void* untyped_output,
                 size_t pixel) {
  const T* input = static_cast<const T*>(untyped_input);
  T* output = static_cast<T*>(untyped_output) + pixel * channels;
  size_t channel = 0;
  if constexpr (std::is_same_v<T, float>) {
    channel = ReduceVectors<Reducer, 4>(offsets, channel, channels, input, output);
    channel = ReduceVectors<Reducer, 1>(offsets, channel, channels, input, output);
  }
  for (; channel < channels; ++channel) {
    T total = Reducer::template kStart<T>;
#pragma clang loop vectorize(disable) unroll(disable)
    for (const size_t offset : offsets) total = Reducer::Add(total, input[offset + channel]);
    output[channel] = Reducer::Finish(total, static_cast<T>(offsets.size()));
  }
}

// The walk over windows knows no element type, so that all types share one copy of it.
void Pool(const Window& window, size_t channels, const void* input, void* output,
          void (*reduce)(Offsets, size_t, const void*, void*, size_t)) {
  size_t most_taps = 1;
  for (const WindowAxis& axis : window.axes) most_taps *= std::min(axis.taps, axis.input);
  std::vector<size_t> offsets(most_taps);
  const size_t pixels = window.OutputPixels();
  WindowCursor cursor(window, 0);
  for (size_t pixel = 0; pixel < pixels; ++pixel, cursor.Next()) {
    size_t* end = offsets.data();
    cursor.ForEachTap([&](size_t /*tap*/, size_t input_pixel) { *end++ = input_pixel * channels; });
    reduce({offsets.data(), end}, channels, input, output, pixel);
  }
}

}  // namespace

template <typename T>
void MaxPool(const Window& window, size_t channels, const T* input, T* output) {
  Pool(window, channels, input, output, ReducePixel<Maximum, T>);
}

template <typename T>
void AveragePool(const Window& window, size_t channels, const T* input, T* output) {
  Pool(window, channels, input, output, ReducePixel<Average, T>);
}

template void MaxPool(const Window&, size_t, const float*, float*);
template void MaxPool(const Window&, size_t, const double*, double*);
template void MaxPool(const Window&, size_t, const int32_t*, int32_t*);
template void MaxPool(const Window&, size_t, const int64_t*, int64_t*);
template void MaxPool(const Window&, size_t, const uint32_t*, uint32_t*);
template void MaxPool(const Window&, size_t, const uint64_t*, uint64_t*);
template void AveragePool(const Window&, size_t, const float*, float*);
template void AveragePool(const Window&, size_t, const double*, double*);

}  // namespace tensorloom
