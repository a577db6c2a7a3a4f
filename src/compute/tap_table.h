// Finds the input pixel under each tap of a window, for four output pixels at a time, so that a
// convolution needs no copy of its input's patches.
#pragma once

#include <cstddef>
#include <vector>

#include "compute/codegen.h"
#include "compute/window.h"

namespace tensorloom {

class TapTable {
 public:
  static constexpr size_t kPixels = 4;
  using Pointers = const float* [kPixels];

  // Where the windows of consecutive output pixels start, one to a lane.
  struct Origins {
    simd::I32x4 coordinates[3];
    size_t offsets[kPixels];
    bool interior;  // No window reaches into the padding.
  };

  // `pixel_stride` is the number of elements from one input pixel to the next.
  TapTable(const Window& window, size_t pixel_stride);

  // The origins of `count` output pixels, 1 to kPixels, from `pixel` on. The last one is repeated.
  Origins Locate(size_t pixel, size_t count) const;

  // How many output pixels from the first of `origins` on are in its row and clear of the padding.
  size_t InteriorPixels(const Origins& origins) const;

  // The elements from one window in a row to the next.
  size_t WindowStep() const { return window_.axes[2].stride * pixel_stride_; }

  // Points at the element of `input` under `tap` in each window, or at `zeros` in the padding.
  TENSORLOOM_INLINE void Point(const Origins& origins, size_t tap, const float* input,
                               const float* zeros, Pointers& pointers) const {
    const Tap& step = taps_[tap];
    if (origins.interior) {
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kPixels; ++i) pointers[i] = input + (origins.offsets[i] + step.offset);
      return;
    }
    const auto contains = [&](int axis) {
      const simd::I32x4 at = origins.coordinates[axis] + step.distance[axis];
      return (at >= 0) & (at < window_.axes[axis].input);
    };
    const simd::I32x4 inside = contains(0) & contains(1) & contains(2);
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kPixels; ++i) {
      pointers[i] = inside[i] ? input + (origins.offsets[i] + step.offset) : zeros;
    }
  }

 private:
  // A tap's place relative to the window's origin.
  struct Tap {
    int distance[3];
    size_t offset;
  };

  const Window& window_;
  size_t pixel_stride_;
  std::vector<Tap> taps_;
};

}  // namespace tensorloom
