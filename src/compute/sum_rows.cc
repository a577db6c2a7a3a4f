#include "compute/sum_rows.h"

#include <algorithm>

#include "compute/codegen.h"

namespace tensorloom {
namespace {

using simd::kLanes;

// Rows are taken in groups that stay in the cache while their columns are visited.
constexpr size_t kRowsInGroup = 32;

// Sums kVectors * kLanes columns in registers.
template <size_t kVectors>
TENSORLOOM_INLINE void SumColumns(const float* matrix, size_t width, std::span<const uint32_t> rows,
                                  bool continues, float* total) {
  simd::F32x4 sums[kVectors];
  TENSORLOOM_UNROLL
  for (size_t i = 0; i < kVectors; ++i) {
    sums[i] = continues ? simd::Load(total + i * kLanes) : simd::Splat(0.0f);
  }
#pragma clang loop unroll(disable)
  for (const uint32_t row : rows) {
    const float* from = matrix + row * width;
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kVectors; ++i) sums[i] += simd::Load(from + i * kLanes);
  }
  TENSORLOOM_UNROLL
  for (size_t i = 0; i < kVectors; ++i) simd::Store(total + i * kLanes, sums[i]);
}

}  // namespace

void SumRows(const float* matrix, size_t width, std::span<const uint32_t> rows, float* total) {
  constexpr size_t kWide = 8;
  size_t first = 0;
  do {
    const std::span group = rows.subspan(first, std::min(kRowsInGroup, rows.size() - first));
    const bool continues = first > 0;
    size_t column = 0;
    for (; column + kWide * kLanes <= width; column += kWide * kLanes) {
      SumColumns<kWide>(matrix + column, width, group, continues, total + column);
    }
    for (; column + kLanes <= width; column += kLanes) {
      SumColumns<1>(matrix + column, width, group, continues, total + column);
    }
    for (; column < width; ++column) {
      float sum = continues ? total[column] : 0.0f;
      for (const uint32_t row : group) sum += matrix[row * width + column];
      total[column] = sum;
    }
    first += group.size();
  } while (first < rows.size());
}

}  // namespace tensorloom
