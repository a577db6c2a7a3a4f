// The microkernel of float32 products, and packing for it.
#include "compute/gemm_kernel.h"

#include <algorithm>

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// sums[i] += scalars[i] * (low, high) for each of `depth` steps.
template <size_t kScalarStep, size_t kVectorStep>
TENSORLOOM_INLINE void Accumulate(const float* scalars, const float* low, const float* high,
                                  size_t depth, F32x4 (&sums)[4][2]) {
  constexpr size_t kUnroll = 4;
  while (true) {
    // The test after every step also ends a basic block, which stops V8 from hoisting the next
    // step's loads and spilling the sums.
    TENSORLOOM_UNROLL
    for (size_t step = 0; step < kUnroll; ++step) {
      const F32x4 vectors[2] = {simd::Load(low + step * kVectorStep),
                                simd::Load(high + step * kVectorStep)};
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < 4; ++i) {
        const F32x4 scalar = simd::Splat(scalars[step * kScalarStep + i]);
        sums[i][0] = simd::MulAdd(scalar, vectors[0], sums[i][0]);
        sums[i][1] = simd::MulAdd(scalar, vectors[1], sums[i][1]);
      }
      if (depth == step + 1) return;
    }
    depth -= kUnroll;
    scalars += kUnroll * kScalarStep;
    low += kUnroll * kVectorStep;
    high += kUnroll * kVectorStep;
    KeepOpaque(depth);
    KeepOpaque(scalars);
    KeepOpaque(low);
    KeepOpaque(high);
  }
}

// The same for rows that are not interleaved, and a right panel.
TENSORLOOM_INLINE void AccumulateRun(const LeftRun& run, size_t shift, const float* panel,
                                     F32x4 (&sums)[4][2]) {
  constexpr size_t kUnroll = 8;
  const float* rows[kPanelRows] = {run.rows[0] + shift, run.rows[1] + shift, run.rows[2] + shift,
                                   run.rows[3] + shift};
  size_t depth = run.depth;
  while (true) {
    TENSORLOOM_UNROLL
    for (size_t step = 0; step < kUnroll; ++step) {
      const F32x4 vectors[2] = {simd::Load(panel + step * kPanelColumns),
                                simd::Load(panel + step * kPanelColumns + kLanes)};
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kPanelRows; ++i) {
        const F32x4 scalar = simd::Splat(rows[i][step]);
        sums[i][0] = simd::MulAdd(scalar, vectors[0], sums[i][0]);
        sums[i][1] = simd::MulAdd(scalar, vectors[1], sums[i][1]);
      }
      if (depth == step + 1) return;
    }
    depth -= kUnroll;
    panel += kUnroll * kPanelColumns;
    KeepOpaque(depth);
    KeepOpaque(panel);
    TENSORLOOM_UNROLL
    for (const float*& row : rows) {
      row += kUnroll;
      KeepOpaque(row);
    }
  }
}

// Calls store(sums, row, column) for each tile.
template <typename Store>
TENSORLOOM_INLINE void MultiplyGroups(const LeftRows& left, const float* panels, size_t columns,
                                      Store store) {
  const LeftRun* const first = left.runs.data();
  const LeftRun* const end = first + left.runs.size();
  for (size_t row = 0, shift = 0; row < left.rows; row += kPanelRows, shift += left.group_step) {
    const float* panel = panels;
    for (size_t column = 0; column < columns; column += kPanelColumns) {
      F32x4 sums[kPanelRows][2] = {};
      const LeftRun* run = first;
      do {
        AccumulateRun(*run, shift, panel, sums);
        panel += run->depth * kPanelColumns;
      } while (++run != end);
      store(sums, row, column);
    }
  }
}

// A whole strip by at most four columns: the operands swap roles, so that no lane is wasted.
__attribute__((noinline)) void MultiplyNarrow(const float* strip, size_t rows, const float* panel,
                                              size_t columns, size_t depth,
                                              const ResultMatrix& result, size_t row,
                                              size_t column) {
  F32x4 sums[4][2] = {};
  Accumulate<kPanelColumns, kPanelRows>(panel, strip, strip + kPanelRows * depth, depth, sums);
  simd::Transpose(sums[0][0], sums[1][0], sums[2][0], sums[3][0]);
  simd::Transpose(sums[0][1], sums[1][1], sums[2][1], sums[3][1]);
  F32x4 by_row[kStripRows][1];
  TENSORLOOM_UNROLL
  for (size_t i = 0; i < kStripRows; ++i) by_row[i][0] = sums[i % kPanelRows][i / kPanelRows];
  result.StoreTile(by_row, row, column, rows, columns);
}

// Packs at most four columns of `matrix`, from `column` on, as lanes of a panel kWidth wide. Lanes
// past the last column hold values whose products are never stored.
template <size_t kWidth>
void PackFourColumns(const MatrixView<float>& matrix, size_t column, float* panel) {
  const size_t count = std::min<size_t>(matrix.columns - column, kLanes);
  const size_t depth = matrix.rows;
  const size_t stride = matrix.stride;
  const float* from = matrix.At(0, column);
  if (matrix.transposed) {
    const auto run = [&](size_t i) { return i < count ? from + i * stride : from; };
    InterleaveRuns<kWidth>({from, run(1), run(2), run(3)}, depth, panel);
  } else if (count == kLanes) {
    for (size_t k = 0; k < depth; ++k)
      simd::Store(panel + k * kWidth, simd::Load(from + k * stride));
  } else {
    for (size_t k = 0; k < depth; ++k) {
      simd::Store(panel + k * kWidth, simd::LoadPartial(from + k * stride, count));
    }
  }
}

// Packs the first `columns` columns, whole panels, a few rows at a time: walking down a column of a
// row-major matrix would miss the cache at every step.
void PackWholePanelsByRow(const MatrixView<float>& matrix, size_t columns, float* panels) {
  constexpr size_t kBandRows = 8;
  const size_t depth = matrix.rows;
  const size_t stride = matrix.stride;
  for (size_t band = 0; band < depth; band += kBandRows) {
    const size_t band_rows = std::min(kBandRows, depth - band);
    for (size_t column = 0; column < columns; column += kPanelColumns) {
      const float* from = matrix.data + band * stride + column;
      float* to = panels + column * depth + band * kPanelColumns;
      for (size_t k = 0; k < band_rows; ++k) {
        simd::Store(to + k * kPanelColumns, simd::Load(from + k * stride));
        simd::Store(to + k * kPanelColumns + kLanes, simd::Load(from + k * stride + kLanes));
      }
    }
  }
}

}  // namespace

void PackLeftPanel(const MatrixView<float>& rows, float* panel) {
  PackFourColumns<kPanelRows>(rows.Transposed(), 0, panel);
}

void PackRightPanels(const MatrixView<float>& matrix, float* panels) {
  size_t column = 0;
  if (!matrix.transposed) {
    column = matrix.columns - matrix.columns % kPanelColumns;
    PackWholePanelsByRow(matrix, column, panels);
  }
  for (; column < matrix.columns; column += kPanelColumns) {
    float* panel = panels + column * matrix.rows;
    PackFourColumns<kPanelColumns>(matrix, column, panel);
    const size_t second = column + kLanes < matrix.columns ? column + kLanes : column;
    PackFourColumns<kPanelColumns>(matrix, second, panel + kLanes);
  }
}

void MultiplyRuns(const LeftRows& left, const float* panels, size_t columns,
                  const ResultMatrix& result, size_t row) {
  if (left.rows < kPanelRows || columns % kPanelColumns != 0 || !result.IsPlain()) {
    return MultiplyGroups(
        left, panels, columns,
        [&](F32x4(&sums)[4][2], size_t i, size_t column) __attribute__((always_inline)) {
          result.StoreTile(sums, row + i, column, left.rows - i, columns - column);
        });
  }
  const PlainResult plain(result, row);
  MultiplyGroups(left, panels, columns,
                 [&](F32x4(&sums)[4][2], size_t i, size_t column)
                     __attribute__((always_inline)) { plain.StoreTile(sums, i, column); });
}

void MultiplyStrip(const float* strip, size_t rows, const float* panels, size_t columns,
                   size_t depth, const ResultMatrix& result, size_t row) {
  for (size_t column = 0; column < columns; column += kPanelColumns) {
    const float* panel = panels + column * depth;
    if (columns - column <= kLanes && rows > kPanelRows) {
      return MultiplyNarrow(strip, rows, panel, columns - column, depth, result, row, column);
    }
    for (size_t i = 0; i < rows; i += kPanelRows) {
      F32x4 sums[kPanelRows][2] = {};
      Accumulate<kPanelRows, kPanelColumns>(strip + i * depth, panel, panel + kLanes, depth, sums);
      result.StoreTile(sums, row + i, column, rows - i, columns - column);
    }
  }
}

}  // namespace tensorloom
