// Pooling: lists the input pixels under each window, then reduces them channel by channel.
#include "compute/pooling.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "compute/codegen.h"
#include "compute/parallel.h"
#include "compute/plain_products.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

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
TENSORLOOM_INLINE size_t ReduceVectors(PixelOffsets offsets, size_t channel, size_t channels,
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
void ReducePixel(PixelOffsets offsets, size_t channels, const T* input, T* output) {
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

template <typename T>
void FindMaxima(PixelOffsets offsets, size_t channels, const T* input, uint32_t* places) {
  size_t channel = 0;
  if constexpr (std::is_same_v<T, float>) {
    for (; channel + kLanes <= channels; channel += kLanes) {
      F32x4 best = simd::Load(input + offsets[0] + channel);
      simd::I32x4 place = simd::Splat(static_cast<int32_t>(offsets[0]));
#pragma clang loop unroll(disable)
      for (const size_t offset : offsets.subspan(1)) {
        const F32x4 x = simd::Load(input + offset + channel);
        place = simd::Select(x > best, simd::Splat(static_cast<int32_t>(offset)), place);
        best = simd::FastMax(best, x);
      }
      simd::Store(reinterpret_cast<int32_t*>(places + channel),
                  place + simd::I32x4{0, 1, 2, 3} + static_cast<int32_t>(channel));
    }
  }
  for (; channel < channels; ++channel) {
    size_t place = offsets[0];
#pragma clang loop vectorize(disable) unroll(disable)
    for (const size_t offset : offsets) {
      if (input[offset + channel] > input[place + channel]) place = offset;
    }
    places[channel] = static_cast<uint32_t>(place + channel);
  }
}

// Takes the first window of `count` in a row, which differ only by a shift.
using RunVisitor = std::function<void(size_t first, PixelOffsets offsets, size_t count)>;

// How many windows from the cursor's on lie within the row. At least 1, which may be clipped.
size_t RunLength(const WindowCursor& cursor, const WindowAxis& width) {
  const int origin = cursor.Origin(2);
  if (!width.Covers(origin)) return 1;
  const int room = width.input - 1 - (origin + (width.taps - 1) * width.dilation);
  return std::min<size_t>(room / width.stride + 1, cursor.PixelsLeftInRow());
}

// The walk knows no element type, so that all types share one copy of it.
void WalkWindows(const Window& window, size_t channels, bool is_parallel, bool takes_runs,
                 const RunVisitor& visit) {
  size_t most_taps = 1;
  for (const WindowAxis& axis : window.axes) most_taps *= std::min(axis.taps, axis.input);
  const size_t pixels = window.OutputPixels();
  const Work work =
      is_parallel ? Work::Bytes(uint64_t{pixels} * most_taps * (channels + 16) * 4) : Work{};
  // The gap keeps the threads' lists in different cache lines.
  const size_t stride = most_taps + 32;
  const size_t threads = work.IsWorthSharing() && pixels > 1 ? ThreadCount() : 1;
  if (stride > SIZE_MAX / threads) throw std::bad_alloc();
  const auto lists = std::make_unique_for_overwrite<size_t[]>(threads * stride);
  ParallelFor(pixels, work, [&](size_t first, size_t last, size_t thread) {
    size_t* offsets = &lists[thread * stride];
    WindowCursor cursor(window, first);
    for (size_t pixel = first; pixel < last;) {
      size_t* end = offsets;
      cursor.ForEachTap(
          [&](size_t /*tap*/, size_t input_pixel) { *end++ = input_pixel * channels; });
      size_t count = takes_runs ? std::min(RunLength(cursor, window.axes[2]), last - pixel) : 1;
      visit(pixel * channels, {offsets, end}, count);
      for (pixel += count; count > 0; --count) cursor.Next();
    }
  });
}

template <typename Reducer, typename T>
void Pool(const Window& window, size_t channels, const T* input, T* output) {
  const size_t step = window.axes[2].stride * channels;
  WalkWindows(
      window, channels, /*is_parallel=*/true, /*takes_runs=*/true,
      [=](size_t first, PixelOffsets offsets, size_t count) {
        // With a stride of 1, a run of pixels is like one with all their channels.
        const size_t width = step == channels ? std::exchange(count, 1) * channels : channels;
        for (size_t i = 0; i < count; ++i) {
          ReducePixel<Reducer>(offsets, width, input + i * step, output + first + i * channels);
        }
      });
}

}  // namespace

void ForEachWindow(const Window& window, size_t channels, const WindowVisitor& visit) {
  WalkWindows(window, channels, /*is_parallel=*/false, /*takes_runs=*/false,
              [&](size_t first, PixelOffsets offsets, size_t /*count*/) { visit(first, offsets); });
}

template <typename T>
void MaxPool(const Window& window, size_t channels, const T* input, T* output) {
  Pool<Maximum>(window, channels, input, output);
}

template <typename T>
void AveragePool(const Window& window, size_t channels, const T* input, T* output) {
  Pool<Average>(window, channels, input, output);
}

template <typename T>
void ArgMaxPool(const Window& window, size_t channels, const T* input, uint32_t* places) {
  WalkWindows(window, channels, /*is_parallel=*/true, /*takes_runs=*/false,
              [=](size_t first, PixelOffsets offsets, size_t /*count*/) {
                if (!offsets.empty()) FindMaxima(offsets, channels, input, places + first);
              });
}

template <typename T>
void SpreadAverages(const Window& window, size_t channels, const T* upstream, T* input) {
  ForEachWindow(window, channels, [=](size_t first, PixelOffsets offsets) {
    const T share = 1 / static_cast<T>(offsets.size());
    for (const size_t offset : offsets)
      AddScaled(share, upstream + first, channels, input + offset);
  });
}

template void MaxPool(const Window&, size_t, const float*, float*);
template void MaxPool(const Window&, size_t, const double*, double*);
template void MaxPool(const Window&, size_t, const int32_t*, int32_t*);
template void MaxPool(const Window&, size_t, const int64_t*, int64_t*);
template void MaxPool(const Window&, size_t, const uint32_t*, uint32_t*);
template void MaxPool(const Window&, size_t, const uint64_t*, uint64_t*);
template void AveragePool(const Window&, size_t, const float*, float*);
template void AveragePool(const Window&, size_t, const double*, double*);
template void ArgMaxPool(const Window&, size_t, const float*, uint32_t*);
template void ArgMaxPool(const Window&, size_t, const double*, uint32_t*);
template void SpreadAverages(const Window&, size_t, const float*, float*);
template void SpreadAverages(const Window&, size_t, const double*, double*);

}  // namespace tensorloom
