#include "compute/int8/level_rows.h"

namespace tensorloom {
namespace {

using simd::I8x16;
using simd::kBytes;

// Runs are written in order and in whole vectors: the next one covers what spills over.
class RunWriter {
 public:
  RunWriter(const LevelRows& rows, uint8_t* to)
      : end_(rows.end), padding_(simd::SplatByte(rows.levels.ZeroByte())), to_(to) {}

  TENSORLOOM_INLINE void Copy(const uint8_t* from, size_t size) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < size; i += kBytes) {
      simd::StoreAs(to_ + i, simd::LoadBytes(from + i, end_ - (from + i)));
    }
    to_ += size;
  }

  TENSORLOOM_INLINE void PadUpTo(uint8_t* place) {
#pragma clang loop unroll(disable)
    for (; to_ < place; to_ += kBytes) simd::StoreAs(to_, padding_);
    to_ = place;
  }

 private:
  const uint8_t* end_;
  I8x16 padding_;
  uint8_t* to_;
};

void GatherPatches(const LevelRows& rows, size_t first, size_t count, size_t depth, uint8_t* to) {
  const auto& [planes, height, width] = rows.window->axes;
  const size_t channels = rows.channels, pixel_stride = rows.pixel_stride;
  const bool taps_adjoin = channels == pixel_stride && width.dilation == 1;
  const bool has_row_runs = taps_adjoin && planes.taps == 1;
  const size_t run = width.taps * channels;
  const size_t row_step = static_cast<size_t>(height.dilation) * width.input * pixel_stride;
  RunWriter writer(rows, to);
  WindowCursor cursor(*rows.window, first);
  while (count > 0) {
    const int z = cursor.Origin(0), y = cursor.Origin(1), x = cursor.Origin(2);
    if (has_row_runs && planes.Covers(z) && height.Covers(y) && width.Covers(x)) {
      const size_t clear = static_cast<size_t>(width.input - width.taps - x) / width.stride + 1;
      const size_t pixels = std::min({count, cursor.PixelsLeftInRow(), clear});
      const uint8_t* from = rows.data + cursor.InputPixel(z, y, x) * pixel_stride;
      for (size_t i = 0; i < pixels; ++i, cursor.Next()) {
        const uint8_t* origin = from + i * width.stride * pixel_stride;
#pragma clang loop unroll(disable)
        for (int j = 0; j < height.taps; ++j) writer.Copy(origin + j * row_step, run);
      }
      to += pixels * depth;
      count -= pixels;
      continue;
    }
    cursor.ForEachTap([&](size_t tap, size_t pixel) {
      writer.PadUpTo(to + tap * channels);
      writer.Copy(rows.data + pixel * pixel_stride, channels);
    });
    writer.PadUpTo(to += depth);
    cursor.Next();
    --count;
  }
}

}  // namespace

void LevelRows::Read(size_t row, size_t count, size_t depth, Words words, uint8_t* scratch,
                     uint8_t* to) const {
  const uint8_t* from = scratch;
  if (window) {
    GatherPatches(*this, row, count, depth, scratch);
  } else {
    from = data + row * depth;
  }
  const size_t size = count * depth;
  const I8x16 flip = simd::SplatByte(levels.flip() ^ OffsetOf(words));
  for (size_t i = 0; i < size; i += kBytes) {
    const I8x16 bytes = simd::LoadBytes(from + i, size - i) ^ flip;
    if (words == Words::kPairs) {
      simd::StoreAs(to + 2 * i, simd::Low(bytes));
      simd::StoreAs(to + 2 * i + kBytes, simd::High(bytes));
    } else {
      simd::StoreAs(to + i, bytes);
    }
  }
}

}  // namespace tensorloom
