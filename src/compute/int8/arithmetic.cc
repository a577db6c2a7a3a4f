#include "compute/int8/arithmetic.h"

#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::I32x4;
using simd::I8x16;
using simd::kBytes;

class StepReader {
 public:
  explicit StepReader(const Levels& levels)
      : flip_(simd::SplatByte(levels.flip())),
        zero_(simd::I16x8{} + static_cast<int16_t>(levels.zero_point)) {}

  TENSORLOOM_INLINE I8x16 LoadLevels(const uint8_t* from, size_t left) const {
    return simd::LoadBytes(from, left) ^ flip_;
  }
  // From the zero point.
  TENSORLOOM_INLINE void ToSteps(I8x16 levels, I32x4 (&steps)[4]) const {
    simd::Widen(levels, zero_, steps);
  }

 private:
  I8x16 flip_;
  simd::I16x8 zero_;
};

template <class Combine>
void CombineLevels(const ScaledLevels& x, const ScaledLevels& y, size_t size, const Levels& levels,
                   uint8_t* to, Combine combine) {
  ParallelForUnits(size, 256, Work::Bytes(uint64_t{size} * 16), [&](size_t begin, size_t end) {
    const LevelRounder rounder(levels);
    const StepReader x_reader(x.levels), y_reader(y.levels);
    const uint8_t *const xs = x.data, *const ys = y.data;
    const Combine own = combine;
    uint8_t* const results = to;
    for (size_t i = begin; i < end; i += kBytes) {
      I32x4 a[4], b[4];
      const I8x16 x_levels = x_reader.LoadLevels(xs + i, end - i);
      y_reader.ToSteps(y_reader.LoadLevels(ys + i, end - i), b);
      x_reader.ToSteps(x_levels, a);
      const auto result = [&](size_t v) { return own(simd::ToFloat(a[v]), simd::ToFloat(b[v])); };
      simd::StoreBytes(results + i, rounder.Round(result(0), result(1), result(2), result(3)),
                       end - i);
    }
  });
}

}  // namespace

void AddLevels(const ScaledLevels& x, const ScaledLevels& y, size_t size, const Levels& levels,
               uint8_t* to) {
  CombineLevels(x, y, size, levels, to,
                [p = simd::Splat(x.factor), q = simd::Splat(y.factor)](F32x4 a, F32x4 b) {
                  return a * p + b * q;
                });
}

void MultiplyLevels(const ScaledLevels& x, const ScaledLevels& y, size_t size, const Levels& levels,
                    uint8_t* to) {
  CombineLevels(
      x, y, size, levels, to,
      [factor = simd::Splat(x.factor * y.factor)](F32x4 a, F32x4 b) { return a * b * factor; });
}

void PoolLevels(PoolKind kind, const Window& window, size_t channels, const ScaledLevels& input,
                const Levels& levels, uint8_t* to) {
  const size_t size = window.InputPixels() * channels;
  const Work work = Work::Bytes(uint64_t{window.OutputPixels()} * window.Taps() * channels * 8);
  ParallelFor(window.OutputPixels(), work, [&](size_t begin, size_t end) {
    const LevelRounder rounder(levels);
    const StepReader reader(input.levels);
    const WindowAxis &height = window.axes[1], &width = window.axes[2];
    const uint8_t* const data = input.data;
    WindowCursor cursor(window, begin);
    for (size_t pixel = begin; pixel < end; ++pixel, cursor.Next()) {
      const int y = cursor.Origin(1), x = cursor.Origin(2);
      const WindowAxis::TapRange rows = height.Clip(y), columns = width.Clip(x);
      const size_t first = cursor.InputPixel(0, y + rows.begin, x + columns.begin) * channels;
      const size_t down = rows.end - rows.begin, across = columns.end - columns.begin;
      const size_t count = kind == PoolKind::kMax ? 1 : down * across;
      const F32x4 factor = simd::Splat(input.factor / static_cast<float>(count));
      for (size_t channel = 0; channel < channels; channel += kBytes) {
        I8x16 greatest = simd::SplatByte(INT8_MIN);
        I32x4 sums[4] = {};
        for (size_t i = 0; i < down; ++i) {
          size_t at = first + i * width.input * channels + channel;
#pragma clang loop unroll(disable)
          for (size_t j = 0; j < across; ++j, at += channels) {
            // Lanes past the last channel are never stored.
            const I8x16 seen = reader.LoadLevels(data + at, size - at);
            if (kind == PoolKind::kMax) {
              greatest = simd::Max(greatest, seen);
              continue;
            }
            I32x4 steps[4];
            reader.ToSteps(seen, steps);
            TENSORLOOM_UNROLL
            for (size_t v = 0; v < 4; ++v) sums[v] += steps[v];
          }
        }
        if (kind == PoolKind::kMax) reader.ToSteps(greatest, sums);
        simd::StoreBytes(to + pixel * channels + channel,
                         rounder.Requantize(sums, {factor, factor, factor, factor}),
                         channels - channel);
      }
    }
  });
}

}  // namespace tensorloom
