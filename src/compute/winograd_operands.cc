// Checks that Winograd's algorithm is as good as the direct form for some values, and transforms
// the filter.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

#include "base/checked_math.h"
#include "compute/parallel.h"
#include "compute/winograd.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::I32x4;
using simd::kLanes;

// The bits of magnitudes are in the order of the numbers, with infinity and then NaN last.
constexpr int32_t BitsOf(float x) { return std::bit_cast<int32_t>(x); }
// No sum of products of smaller values overflows.
constexpr int32_t kHuge = BitsOf(0x1p44f);
constexpr int32_t kWidestRange = BitsOf(1024.0f) - BitsOf(1.0f);

TENSORLOOM_INLINE I32x4 Larger(I32x4 a, I32x4 b) { return a > b ? a : b; }

// Of `count` runs of `length` floats, at least a vector: whether each run's largest magnitude is
// finite, and not dwarfed by another's. A run of zeros counts as one of ones.
bool AreAlike(const float* values, size_t count, size_t length) {
  int32_t least = INT32_MAX, most = 0;
#pragma clang loop unroll(disable)
  for (; count > 0; --count, values += length) {
    I32x4 top = simd::AsInt(simd::Abs(simd::Load(values + length - kLanes)));
#pragma clang loop unroll(disable)
    for (size_t i = 0; i + kLanes < length; i += kLanes) {
      top = Larger(top, simd::AsInt(simd::Abs(simd::Load(values + i))));
    }
    top = Larger(top, __builtin_shufflevector(top, top, 2, 3, 0, 1));
    const int32_t largest = Larger(top, __builtin_shufflevector(top, top, 1, 0, 3, 2))[0];
    most = std::max(most, largest);
    least = std::min(least, largest == 0 ? BitsOf(1.0f) : largest);
  }
  return most < kHuge && most - least <= kWidestRange;
}

bool AreSimpleFractions(const float* values, size_t count) {
  constexpr float kDenominator = 256;
  return std::all_of(values, values + count,
                     [](float x) { return std::trunc(x * kDenominator) == x * kDenominator; });
}

// Packs `depth` rows from row `k` on of what one tap of the transforms takes from the filter.
[[gnu::cold]] void PackTap(const WinogradForm& form, const float* filter, size_t down,
                           size_t across, size_t k, size_t depth, size_t columns, float* panels) {
  for (size_t done = 0, count = 0; done < depth; done += count) {
    const size_t channel = (k + done) % form.inputs;
    const size_t piece = (k + done) / form.inputs % form.pieces;
    const size_t run = (k + done) / form.inputs / form.pieces;
    const size_t tap = piece * form.across->outputs + across;
    count = std::min(depth - done, form.inputs - channel);
    const bool is_in_piece =
        piece + 1 < form.pieces ? across < form.across->outputs : tap < form.row_taps;
    const size_t row = ((run + down) * form.row_taps + tap) * form.inputs + channel;
    for (size_t i = 0; i < count; ++i) {
      float* to = panels + (done + i) * kPanelColumns;
      for (size_t column = 0; column < columns; column += kPanelColumns) {
        float* lanes = to + column * depth;
        const size_t at = (row + i) * form.outputs + column;
        if (is_in_piece && column + kPanelColumns <= columns) {
          simd::Store(lanes, simd::Load(filter + at));
          simd::Store(lanes + kLanes, simd::Load(filter + at + kLanes));
        } else {
          std::fill_n(lanes, kPanelColumns, 0.0f);
          if (is_in_piece) std::copy_n(filter + at, columns - column, lanes);
        }
      }
    }
  }
}

}  // namespace

[[gnu::cold]] Tensor TransformFilter(const WinogradForm& form, const float* filter) {
  const WinogradAxis &down = *form.down, &across = *form.across;
  const size_t taps = form.runs * down.taps * form.row_taps;
  const size_t tap_size = form.inputs * form.outputs;
  if (AreSimpleFractions(filter, taps * tap_size) || !AreAlike(filter, taps, tap_size)) return {};

  const size_t total_depth = form.depth(), block_depth = form.BlockDepth();
  const size_t size = form.points() * total_depth * form.padded_outputs();
  Tensor transformed(DType::kFloat32, {static_cast<int64_t>(size)});
  float* const blocks = transformed.mutable_data<float>();
  // For each thread, a block of each tap, and the same once transformed down the columns.
  const size_t plane = block_depth * std::min(form.padded_outputs(), form.kBlockColumns);
  const size_t scratch_size = (down.taps + down.points * across.taps) * plane;
  Tensor scratch(DType::kFloat32, {static_cast<int64_t>(ThreadCount() * scratch_size)});
  float* const scratches = scratch.mutable_data<float>();
  const size_t depth_blocks = CeilDiv(total_depth, block_depth);
  const size_t count = CeilDiv(form.outputs, form.kBlockColumns) * depth_blocks;
  ParallelFor(count, Work::Bytes(size * 4 * sizeof(float)),
              [&](size_t index, size_t end, size_t thread) __attribute__((cold)) {
                float* const packed = scratches + thread * scratch_size;
                float* const halfway = packed + down.taps * plane;
                for (; index < end; ++index) {
                  const size_t column = index / depth_blocks * form.kBlockColumns;
                  const size_t k = index % depth_blocks * block_depth;
                  const size_t columns = std::min(form.kBlockColumns, form.outputs - column);
                  const size_t width = PanelCount(columns) * kPanelColumns;
                  const size_t depth = std::min(block_depth, total_depth - k);
                  Lines lines = {.to_stride = across.taps * plane, .length = depth * width};
                  lines.ReadFrom(packed, plane, down.taps);
                  for (size_t j = 0; j < across.taps; ++j) {
                    for (size_t i = 0; i < down.taps; ++i) {
                      PackTap(form, filter + column, i, j, k, depth, columns, packed + i * plane);
                    }
                    lines.to = halfway + j * plane;
                    down.filter(lines);
                  }
                  lines.ReadFrom(halfway, plane, across.taps);
                  lines.to = blocks + column * form.points() * total_depth + k * width;
                  lines.to_stride = total_depth * width;
                  lines.groups = down.points;
                  lines.from_step = across.taps * plane;
                  lines.to_step = across.points * lines.to_stride;
                  across.filter(lines);
                }
              });
  return transformed;
}

bool SuitsWinograd(const Window& window, size_t channels, const float* input) {
  const size_t pixels = window.InputPixels();
  const size_t width = window.axes[2].input;
  std::atomic<bool> suits = true;
  const Work work = Work::Bytes(uint64_t{pixels} * channels * sizeof(float));
  ParallelFor(pixels / width, work, [&](size_t row, size_t end) {
    for (; row < end && suits; ++row) {
      if (!AreAlike(input + row * width * channels, width, channels)) suits = false;
    }
  });
  return suits;
}

}  // namespace tensorloom
