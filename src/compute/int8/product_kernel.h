// The register tile of integer products: 4 rows by 8 columns, as for floats and for the same
// reason.
#pragma once

#include "compute/int8/dot.h"
#include "compute/int8/packed_levels.h"

namespace tensorloom {

inline constexpr size_t kTileRows = 4;
inline constexpr size_t kWordBytes = 4;

using TileSums = simd::I32x4[kTileRows][2];

template <typename Visit>
TENSORLOOM_INLINE void ForEachSum(Visit visit) {
  TENSORLOOM_UNROLL
  for (size_t i = 0; i < kTileRows; ++i) {
    TENSORLOOM_UNROLL
    for (size_t j = 0; j < 2; ++j) visit(i, j);
  }
}

TENSORLOOM_INLINE simd::I32x4 SplatWord(const uint8_t* from) {
  return simd::Splat(simd::LoadAs<int32_t>(from));
}

// Adds the product of kTileRows rows of words, `stride` bytes apart, and a panel.
template <class Dot>
TENSORLOOM_INLINE void AccumulateTile(const uint8_t* first_row, size_t stride, const uint8_t* panel,
                                      size_t steps, TileSums& sums) {
  constexpr size_t kUnroll = 8, kStep = Dot::kLevels * PackedLevels::kColumns;
  const uint8_t* rows[kTileRows] = {first_row, first_row + stride, first_row + 2 * stride,
                                    first_row + 3 * stride};
  while (true) {
    KeepOpaque(steps);
    KeepOpaque(panel);
    TENSORLOOM_UNROLL
    for (const uint8_t*& row : rows) KeepOpaque(row);
    // The test after every step stops V8 from hoisting the next step's loads and spilling the sums.
    TENSORLOOM_UNROLL
    for (size_t step = 0; step < kUnroll; ++step) {
      const simd::I32x4 low = Dot::LoadWeights(panel + step * kStep);
      const simd::I32x4 high = Dot::LoadWeights(panel + step * kStep + kStep / 2);
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kTileRows; ++i) {
        const simd::I32x4 words = SplatWord(rows[i] + step * kWordBytes);
        sums[i][0] = Dot::Add(sums[i][0], low, words);
        sums[i][1] = Dot::Add(sums[i][1], high, words);
      }
      if (steps == step + 1) return;
    }
    steps -= kUnroll;
    panel += kUnroll * kStep;
    TENSORLOOM_UNROLL
    for (const uint8_t*& row : rows) row += kUnroll * kWordBytes;
  }
}

// The same for one row. The tile's rows take turns at its steps, so that none waits for the last.
template <class Dot>
[[gnu::noinline]] void SumRow(const uint8_t* row, const uint8_t* panel, size_t steps,
                              simd::I32x4 (&result)[2]) {
  constexpr size_t kStep = Dot::kLevels * PackedLevels::kColumns;
  TileSums sums = {};
  const auto add_steps = [&]() __attribute__((always_inline)) {
    while (true) {
      KeepOpaque(row);
      KeepOpaque(panel);
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kTileRows; ++i) {
        const simd::I32x4 words = SplatWord(row + i * kWordBytes);
        sums[i][0] = Dot::Add(sums[i][0], Dot::LoadWeights(panel + i * kStep), words);
        sums[i][1] = Dot::Add(sums[i][1], Dot::LoadWeights(panel + i * kStep + kStep / 2), words);
        if (steps == i + 1) return;
      }
      steps -= kTileRows;
      row += kTileRows * kWordBytes;
      panel += kTileRows * kStep;
    }
  };
  add_steps();
  result[0] = result[1] = simd::I32x4{};
  ForEachSum([&](size_t i, size_t j) { result[j] = simd::WrappingAdd(result[j], sums[i][j]); });
}

}  // namespace tensorloom
