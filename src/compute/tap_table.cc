// Builds a window's table of taps and locates output pixels in the input.
#include "compute/tap_table.h"

namespace tensorloom {

TapTable::TapTable(const Window& window, size_t pixel_stride)
    : window_(window), pixel_stride_(pixel_stride), taps_(window.Taps()) {
  const auto& [depth, height, width] = window.axes;
  Tap* tap = taps_.data();
  for (int i = 0; i < depth.taps; ++i) {
    for (int j = 0; j < height.taps; ++j) {
      for (int k = 0; k < width.taps; ++k) {
        const int z = i * depth.dilation, y = j * height.dilation, x = k * width.dilation;
        const size_t pixels = (static_cast<size_t>(z) * height.input + y) * width.input + x;
        *tap++ = {{z, y, x}, pixels * pixel_stride};
      }
    }
  }
}

TapTable::Origins TapTable::Locate(size_t pixel, size_t count) const {
  const auto& [depth, height, width] = window_.axes;
  WindowCursor cursor(window_, pixel);
  Origins origins;
  if (count == kPixels && cursor.PixelsLeftInRow() >= kPixels) {
    const int z = cursor.Origin(0), y = cursor.Origin(1), x = cursor.Origin(2);
    origins.coordinates[0] = simd::Splat(z);
    origins.coordinates[1] = simd::Splat(y);
    origins.coordinates[2] = x + simd::I32x4{0, 1, 2, 3} * width.stride;
    const size_t first = cursor.InputPixel(z, y, x);
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kPixels; ++i) {
      origins.offsets[i] = (first + i * width.stride) * pixel_stride_;
    }
    origins.interior = depth.Covers(z) && height.Covers(y) && x >= 0 &&
                       width.Covers(origins.coordinates[2][kPixels - 1]);
    return origins;
  }
  origins = {.coordinates = {}, .offsets = {}, .interior = true};
  for (size_t i = 0; i < kPixels; ++i) {
    const int z = cursor.Origin(0), y = cursor.Origin(1), x = cursor.Origin(2);
    origins.coordinates[0][i] = z;
    origins.coordinates[1][i] = y;
    origins.coordinates[2][i] = x;
    origins.offsets[i] = cursor.InputPixel(z, y, x) * pixel_stride_;
    origins.interior &= depth.Covers(z) && height.Covers(y) && width.Covers(x);
    if (i + 1 < count) cursor.Next();
  }
  return origins;
}

size_t TapTable::InteriorPixels(const Origins& origins) const {
  if (!origins.interior) return 0;
  const WindowAxis& width = window_.axes[2];
  const int last =
      std::min(width.input - 1 - (width.taps - 1) * width.dilation, width.Origin(width.output - 1));
  return static_cast<size_t>(last - origins.coordinates[2][0]) / width.stride + 1;
}

}  // namespace tensorloom
