// The register tile of float32 products, and the packed layouts that it reads.
//
// The tile is 4 rows by 8 columns. V8's older optimiser issues all the loads of a step before its
// arithmetic, so a larger tile does not fit x86's registers: 5x8 is a third slower in Node 20.
#pragma once

#include <cstddef>
#include <span>

#include "compute/epilogue.h"
#include "compute/matrix_view.h"

namespace tensorloom {

// A left panel holds, for each step in depth, one element of each of kPanelRows rows; a right panel
// one of each of kPanelColumns columns. A strip is two left panels, one after the other.
inline constexpr size_t kPanelRows = 4;
inline constexpr size_t kPanelColumns = 8;
inline constexpr size_t kStripRows = 2 * kPanelRows;

// A strip and a right panel of this depth fit the first-level cache together.
inline constexpr size_t kMaxBlockDepth = 384;

inline constexpr size_t PanelCount(size_t columns) {
  return (columns + kPanelColumns - 1) / kPanelColumns;
}

// Interleaves four runs of `depth` floats: element k of run i goes to panel[k * kWidth + i].
template <size_t kWidth>
TENSORLOOM_INLINE void InterleaveRuns(const float* const (&runs)[4], size_t depth, float* panel) {
  const auto interleave_four = [&](size_t k) {
    simd::F32x4 v[4];
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < 4; ++i) v[i] = simd::Load(runs[i] + k);
    simd::Transpose(v[0], v[1], v[2], v[3]);
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < 4; ++i) simd::Store(panel + (k + i) * kWidth, v[i]);
  };
  size_t k = 0;
  for (; k + 4 <= depth; k += 4) interleave_four(k);
  for (; k < depth; ++k) {
    simd::Store(panel + k * kWidth, simd::F32x4{runs[0][k], runs[1][k], runs[2][k], runs[3][k]});
  }
}

// Some consecutive steps in depth of kPanelRows rows, where they lie in memory.
struct LeftRun {
  const float* rows[kPanelRows];
  size_t depth;
};

// Rows of a left-hand side, by the runs of the first kPanelRows. Each further group of as many rows
// lies `group_step` elements after the last, and is whole.
struct LeftRows {
  std::span<const LeftRun> runs;
  size_t rows;
  size_t group_step = 0;
};

// Multiplies by right panels of `columns` columns, into `result` from `row` on. No run is empty,
// and together they are as deep as the panels.
void MultiplyRuns(const LeftRows& left, const float* panels, size_t columns,
                  const ResultMatrix& result, size_t row);

// Packs a matrix of at most kPanelRows rows as one left panel.
void PackLeftPanel(const MatrixView<float>& rows, float* panel);

// Packs a matrix as PanelCount(columns) right panels.
void PackRightPanels(const MatrixView<float>& matrix, float* panels);

// Multiplies a strip of `rows` rows by right panels of `columns` columns, into `result` from `row`
// on. `depth` is at least 1. The second left panel is read only when `rows` reaches into it.
void MultiplyStrip(const float* strip, size_t rows, const float* panels, size_t columns,
                   size_t depth, const ResultMatrix& result, size_t row);

}  // namespace tensorloom
