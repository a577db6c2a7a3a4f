#include "compute/gemm_dots.h"

#include <algorithm>

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// The dot products of kPanelRows rows with one column, which `weights` is moved past.
TENSORLOOM_INLINE F32x4 DotColumn(std::span<const LeftRun> runs, size_t shift,
                                  const float*& weights) {
  // Two sums for each row keep the adders busy.
  F32x4 sums[kPanelRows][2] = {};
  for (const LeftRun& run : runs) {
    size_t at = shift;
    const size_t end = shift + run.depth;
    const auto add = [&](size_t j, size_t step, auto load) __attribute__((always_inline)) {
      const F32x4 weight = load(weights);
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kPanelRows; ++i) {
        sums[i][j] = simd::MulAdd(load(run.rows[i] + at), weight, sums[i][j]);
      }
      at += step;
      weights += step;
      KeepOpaque(at);
    };
    const auto whole = [](const float* from) { return simd::Load(from); };
    // The test between the two steps stops V8 from hoisting loads and spilling the sums.
    while (at + kLanes <= end) {
      add(0, kLanes, whole);
      if (at + kLanes > end) break;
      add(1, kLanes, whole);
    }
    while (at < end) add(0, 1, [](const float* from) { return F32x4{*from, 0, 0, 0}; });
  }
  F32x4 rows[kPanelRows];
  TENSORLOOM_UNROLL
  for (size_t i = 0; i < kPanelRows; ++i) rows[i] = sums[i][0] + sums[i][1];
  simd::Transpose(rows[0], rows[1], rows[2], rows[3]);
  return (rows[0] + rows[1]) + (rows[2] + rows[3]);
}

// Once for each of kPanelRows rows.
[[gnu::noinline]] const float* Repeat(const float* values, size_t count, float* copies) {
  if (values == nullptr) return nullptr;
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < kPanelRows * count; ++i)
    copies[i] = i < count ? values[i] : copies[i - count];
  return copies;
}

}  // namespace

[[gnu::cold]] void UnpackColumns(const float* panel, size_t columns, size_t depth,
                                 float* unpacked) {
  for (size_t j = 0; j < columns; ++j) {
    for (size_t k = 0; k < depth; ++k) *unpacked++ = panel[k * kPanelColumns + j];
  }
}

void DotRuns(const LeftRows& left, const float* unpacked, size_t columns,
             const ResultMatrix& result, size_t row) {
  // Rows that follow each other in memory are finished as one, which fills the vectors.
  const bool is_dense = result.stride == columns;
  ResultMatrix joined = result;
  float bias[kPanelRows * kLanes], slopes[kPanelRows * kLanes];
  joined.epilogue.bias = Repeat(result.epilogue.bias, columns, bias);
  joined.epilogue.slopes = Repeat(result.epilogue.slopes, columns, slopes);
  for (size_t i = 0, shift = 0; i < left.rows; i += kPanelRows, shift += left.group_step) {
    const float* weights = unpacked;
    float sums[kPanelRows * kLanes];
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < columns; ++j) {
      const F32x4 dots = DotColumn(left.runs, shift, weights);
      if (columns == 1) {
        simd::Store(sums, dots);
        break;
      }
      TENSORLOOM_UNROLL
      for (size_t n = 0; n < kPanelRows; ++n) sums[n * columns + j] = dots[n];
    }
    const size_t rows = std::min(kPanelRows, left.rows - i), step = is_dense ? rows : 1;
#pragma clang loop unroll(disable)
    for (size_t n = 0; n < rows; n += step) {
      joined.StoreRow(sums + n * columns, step * columns, row + i + n, 0);
    }
  }
}

}  // namespace tensorloom
