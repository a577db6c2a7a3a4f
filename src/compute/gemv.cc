// Vector-matrix products: sums of scaled rows, or dot products when the matrix is transposed.
#include "compute/gemv.h"

#include <algorithm>

#include "base/small_vector.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::F32x4;
using simd::kLanes;

// Results computed together; the chunks of a product are independent of each other.
constexpr size_t kChunk = 1024;

// sums += scales[i] * row i, for kRows rows. `sums` is padded to whole vectors.
template <size_t kRows>
TENSORLOOM_INLINE void AddScaledRows(const float* scales, const float* rows, size_t stride,
                                     size_t columns, F32x4* sums) {
  F32x4 scale[kRows];
  TENSORLOOM_UNROLL
  for (size_t i = 0; i < kRows; ++i) scale[i] = simd::Splat(scales[i]);
  const auto add = [&](size_t j, auto load) {
    F32x4 sum = sums[j / kLanes];
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kRows; ++i)
      sum = simd::MulAdd(scale[i], load(rows + i * stride + j), sum);
    sums[j / kLanes] = sum;
  };
  size_t j = 0;
  // A cache line of each row at a time, so that one address serves four loads.
  constexpr size_t kVectors = 4;
#pragma clang loop unroll(disable)
  for (; j + kVectors * kLanes <= columns; j += kVectors * kLanes) {
    F32x4* to = sums + j / kLanes;
    F32x4 some[kVectors];
    TENSORLOOM_UNROLL
    for (size_t v = 0; v < kVectors; ++v) some[v] = to[v];
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kRows; ++i) {
      const float* from = rows + i * stride + j;
      KeepOpaque(from);
      TENSORLOOM_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        some[v] = simd::MulAdd(scale[i], simd::Load(from + v * kLanes), some[v]);
      }
    }
    TENSORLOOM_UNROLL
    for (size_t v = 0; v < kVectors; ++v) to[v] = some[v];
  }
  for (; j + kLanes <= columns; j += kLanes)
    add(j, [](const float* from) { return simd::Load(from); });
  if (j < columns) add(j, [&](const float* from) { return simd::LoadPartial(from, columns - j); });
}

// Reads the two halves of the matrix side by side: the processor prefetches two long streams much
// better than it does several neighbouring rows.
void SumScaledRows(const float* vector, const MatrixView<float>& matrix, F32x4* sums) {
  std::fill_n(sums, (matrix.columns + kLanes - 1) / kLanes, F32x4{});
  const size_t half = matrix.rows / 2;
  for (size_t k = 0; k < half; ++k) {
    const float scales[] = {vector[k], vector[half + k]};
    AddScaledRows<2>(scales, matrix.At(k, 0), half * matrix.stride, matrix.columns, sums);
  }
  if (const size_t last = 2 * half; last < matrix.rows) {
    AddScaledRows<1>(vector + last, matrix.At(last, 0), 0, matrix.columns, sums);
  }
}

void DotColumns(const float* vector, const MatrixView<float>& matrix, F32x4* sums) {
  const size_t depth = matrix.rows;
  for (size_t j = 0; j < matrix.columns; j += kLanes) {
    const float* columns[kLanes];
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kLanes; ++i)
      columns[i] = matrix.At(0, std::min(j + i, matrix.columns - 1));
    F32x4 dots[kLanes] = {};
    const auto add = [&](size_t k, auto load) {
      const F32x4 x = load(vector + k);
      TENSORLOOM_UNROLL
      for (size_t i = 0; i < kLanes; ++i) dots[i] = simd::MulAdd(x, load(columns[i] + k), dots[i]);
    };
    size_t k = 0;
    for (; k + kLanes <= depth; k += kLanes)
      add(k, [](const float* from) { return simd::Load(from); });
    if (k < depth) add(k, [&](const float* from) { return simd::LoadPartial(from, depth - k); });
    simd::Transpose(dots[0], dots[1], dots[2], dots[3]);
    sums[j / kLanes] = (dots[0] + dots[1]) + (dots[2] + dots[3]);
  }
}

// Multiplies a one-row matrix by `matrix`, and hands each chunk to store(sums, count, first).
template <typename Store>
void MultiplyVector(const MatrixView<float>& row, const MatrixView<float>& matrix, Store store) {
  const float* vector = row.data;
  // A dense operand has a stride only in a product so small that it fits here.
  SmallVector<float, 64> gathered;
  if (row.transposed && row.stride != 1) {
    gathered.resize(row.columns);
    for (size_t k = 0; k < row.columns; ++k) gathered[k] = *row.At(0, k);
    vector = gathered.data();
  }
  // Narrower parts of a row-major matrix would defeat the processor's prefetching.
  const size_t unit = matrix.transposed ? 4 * kLanes : kChunk / 4;
  const Work work = Work::Bytes(uint64_t{matrix.rows} * matrix.columns * sizeof(float));
  ParallelForUnits(matrix.columns, unit, work, [&](size_t begin, size_t end) {
    F32x4 sums[kChunk / kLanes];
    for (size_t first = begin; first < end; first += kChunk) {
      const size_t count = std::min(kChunk, end - first);
      const MatrixView<float> chunk = matrix.Block(0, first, matrix.rows, count);
      (matrix.transposed ? DotColumns : SumScaledRows)(vector, chunk, sums);
      store(reinterpret_cast<const float*>(sums), count, first);
    }
  });
}

}  // namespace

void MultiplyUnpacked(const MatrixView<float>& left, const MatrixView<float>& right,
                      const ResultMatrix& result) {
  if (right.columns == 1) {
    MultiplyVector(right.Transposed(), left.Transposed(),
                   [&](const float* sums, size_t count, size_t first) {
                     for (size_t i = 0; i < count; ++i) result.StoreRow(sums + i, 1, first + i, 0);
                   });
    return;
  }
  for (size_t row = 0; row < left.rows; ++row) {
    MultiplyVector(left.Block(row, 0, 1, left.columns), right,
                   [&](const float* sums, size_t count, size_t first) {
                     result.StoreRow(sums, count, row, first);
                   });
  }
}

}  // namespace tensorloom
