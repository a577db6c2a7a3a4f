// What an integer product does with a tile's sums before and after it multiplies.
#pragma once

#include <algorithm>
#include <cstring>

#include "compute/int8/product.h"
#include "compute/int8/product_kernel.h"

namespace tensorloom::tiles {

using simd::F32x4;
using simd::I32x4;
using simd::kLanes;

inline constexpr size_t kColumns = PackedLevels::kColumns;

struct Block {
  const uint8_t* words;
  size_t stride;
  size_t row;
  size_t rows;
  size_t column;
  size_t end_column;
  // For each row, its sum times minus the weights' zero point. Null if that is 0.
  const int32_t* row_terms;
};

// Where a tile is. It has `rows` and `columns` in the result, or more if it is whole.
struct Place {
  const Block& block;
  size_t row_in_block;
  size_t column;

  size_t row() const { return block.row + row_in_block; }
  size_t rows() const { return block.rows - row_in_block; }
  size_t columns() const { return block.end_column - column; }
};

TENSORLOOM_INLINE void StartFrom(const int32_t* starts, TileSums& sums) {
  const I32x4 start[2] = {simd::Load(starts), simd::Load(starts + kLanes)};
  ForEachSum([&](size_t i, size_t j) { sums[i][j] = start[j]; });
}

// Each kind of result starts a tile's sums with all but the product, and stores them at the end.
struct ToLevels {
  TENSORLOOM_INLINE void Start(const Place& at, TileSums& sums) const {
    StartFrom(starts + at.column, sums);
    if (!at.block.row_terms) [[likely]]
      return;
    ForEachSum([&](size_t i, size_t j) {
      sums[i][j] =
          simd::WrappingAdd(sums[i][j], simd::Splat(at.block.row_terms[at.row_in_block + i]));
    });
  }

  TENSORLOOM_INLINE void Store(const Place& at, TileSums& sums) const {
    const F32x4 low = simd::Load(scales + at.column),
                high = simd::Load(scales + at.column + kLanes);
    const auto round = [&](size_t i) __attribute__((always_inline)) {
      return reinterpret_cast<simd::U64x2>(rounder.Requantize(
          {sums[i][0], sums[i][1], sums[i + 1][0], sums[i + 1][1]}, {low, high, low, high}));
    };
    const simd::U64x2 upper = round(0), lower = round(2);
    const size_t step = stride;
    uint8_t* to = data + at.row() * step + at.column;
    if (at.rows() < kTileRows || at.columns() < kColumns) [[unlikely]] {
      return StoreEdge(upper, lower, at.rows(), at.columns(), to);
    }
    simd::StoreAs<uint64_t>(to, upper[0]);
    simd::StoreAs<uint64_t>(to + step, upper[1]);
    simd::StoreAs<uint64_t>(to + 2 * step, lower[0]);
    simd::StoreAs<uint64_t>(to + 3 * step, lower[1]);
  }

  [[gnu::noinline]] void StoreEdge(simd::U64x2 upper, simd::U64x2 lower, size_t rows,
                                   size_t columns, uint8_t* to) const {
    const uint64_t bytes[kTileRows] = {upper[0], upper[1], lower[0], lower[1]};
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < std::min(rows, kTileRows); ++i) {
      simd::StoreFewBytes(to + i * stride, reinterpret_cast<simd::I8x16>(simd::U64x2{bytes[i], 0}),
                          std::min(columns, kColumns));
    }
  }

  LevelRounder rounder;
  const int32_t* starts;
  const float* scales;
  uint8_t* data;
  size_t stride;
};

struct ToInts {
  TENSORLOOM_INLINE void Start(const Place& at, TileSums& sums) const {
    StartFrom(starts + at.column, sums);
  }

  TENSORLOOM_INLINE void Store(const Place& at, TileSums& sums) const {
    F32x4 bits[kTileRows][2];
    ForEachSum([&](size_t i, size_t j) { bits[i][j] = simd::AsFloat(sums[i][j]); });
    if (at.rows() < kTileRows || at.columns() < kColumns) [[unlikely]] {
      return StoreEdge(bits, at.rows(), at.columns(), data + at.row() * stride + at.column);
    }
    int32_t* to = data + at.row() * stride + at.column;
    ForEachSum([&](size_t i, size_t j) { simd::Store(to + i * stride + j * kLanes, sums[i][j]); });
  }

  [[gnu::noinline]] void StoreEdge(const F32x4 (&bits)[kTileRows][2], size_t rows, size_t columns,
                                   int32_t* to) const {
    for (size_t i = 0; i < std::min(rows, kTileRows); ++i) {
      std::memcpy(to + i * stride, bits[i], std::min(columns, kColumns) * sizeof(int32_t));
    }
  }

  const int32_t* starts;
  int32_t* data;
  size_t stride;
};

struct ToFloats {
  TENSORLOOM_INLINE const RowRange& RangeOf(const Place& at, size_t i) const {
    return scales.ranges[(at.row() + std::min(i, at.rows() - 1)) * scales.range_step];
  }

  TENSORLOOM_INLINE void Start(const Place& at, TileSums& sums) const {
    StartFrom(column_sums + at.column, sums);
    ForEachSum([&](size_t i, size_t j) {
      sums[i][j] = simd::WrappingMul(sums[i][j], simd::Splat(-offset - RangeOf(at, i).zero_point));
    });
  }

  TENSORLOOM_INLINE void Store(const Place& at, TileSums& sums) const {
    F32x4 values[kTileRows][2];
    ForEachSum([&](size_t i, size_t j) {
      values[i][j] = simd::ToFloat(sums[i][j]) * RangeOf(at, i).scale *
                     simd::Load(scales.weight_scales + at.column + j * kLanes);
    });
    result.StoreTile(values, at.row(), at.column, at.rows(), at.columns());
  }

  FloatScales scales;
  const int32_t* column_sums;
  int offset;
  ResultMatrix result;
};

}  // namespace tensorloom::tiles
