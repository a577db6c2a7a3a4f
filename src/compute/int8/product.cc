// Turns a block of rows into words, and multiplies it by one panel after another.
#include "compute/int8/product.h"

#include <vector>

#include "base/checked_math.h"
#include "compute/int8/product_tiles.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

using simd::I32x4;
using tiles::Block;
using tiles::kColumns;
using tiles::Place;

// A block's words stay in the first-level cache, unless too few rows would pay for the weights.
constexpr size_t kBlockBytes = 16 * 1024;
constexpr size_t kMinBlockRows = 16;
constexpr size_t kMaxBlockRows = 128;

template <class Dot, class Result>
void MultiplyBlock(const Block& given, const PackedLevels& right, const void* context) {
  const Result& result = *static_cast<const Result*>(context);
  const Block block = given;
  const size_t steps = right.steps(), panel_bytes = right.panel_bytes();
  const uint8_t* panel = right.Panel(block.column);
  for (size_t column = block.column; column < block.end_column; column += kColumns) {
    for (size_t row = 0; row < block.rows; row += kTileRows) {
      const Place at = {block, row, column};
      const uint8_t* words = block.words + row * block.stride;
      TileSums sums;
      if (at.rows() > 1) [[likely]] {
        result.Start(at, sums);
        AccumulateTile<Dot>(words, block.stride, panel, steps, sums);
      } else {
        I32x4 single[2];
        SumRow<Dot>(words, panel, steps, single);
        result.Start(at, sums);
        for (size_t j = 0; j < 2; ++j) sums[0][j] = simd::WrappingAdd(sums[0][j], single[j]);
      }
      result.Store(at, sums);
    }
    panel += panel_bytes;
  }
}

using BlockFunction = void (*)(const Block&, const PackedLevels&, const void*);

void FindRowTerms(const Block& block, const PackedLevels& right, int32_t* terms) {
  DispatchDot(right.words(), [&]<class Dot>() {
    for (size_t i = 0; i < block.rows; ++i) {
      I32x4 sums[2];
      SumRow<Dot>(block.words + i * block.stride, right.Ones(), right.steps(), sums);
      terms[i] = simd::WrappingMul(sums[0], simd::Splat(-right.zero_point()))[0];
    }
  });
}

void Multiply(const LevelRows& left, const PackedLevels& right, BlockFunction multiply,
              const void* result) {
  const size_t depth = right.depth(), columns = right.columns();
  const size_t stride = depth * (kWordBytes / LevelsInWord(right.words()));
  const size_t block_rows = std::min(
      CeilDiv(left.rows, kTileRows) * kTileRows,
      std::clamp(kBlockBytes / stride / kTileRows * kTileRows, kMinBlockRows, kMaxBlockRows));
  const auto bytes_for = [&](size_t row_bytes) {
    return static_cast<int64_t>(uint64_t{block_rows} * row_bytes + LevelRows::kSlack);
  };
  const int64_t words_bytes = bytes_for(stride);
  const int64_t own_bytes =
      CeilDiv<int64_t>(words_bytes + bytes_for(left.window ? depth : 0), 64) * 64;
  Tensor scratch(DType::kUInt8, {static_cast<int64_t>(ThreadCount()), own_bytes});
  uint8_t* const memory = scratch.mutable_data<uint8_t>();

  // A part that is cut by columns turns all the rows into words for itself.
  const bool by_rows = left.rows >= 4 * kMinBlockRows || left.rows >= columns;
  const size_t unit = by_rows ? 2 * kTileRows : 8 * kColumns;
  const Work work = Work::MultiplyAdds(uint64_t{left.rows + 2} * (depth + 16) * columns / 4);
  const size_t size = by_rows ? left.rows : columns;
  ParallelFor(CeilDiv(size, unit), work, [&](size_t first, size_t last, size_t thread) {
    const size_t begin = first * unit, end = std::min(last * unit, size);
    uint8_t* const words = memory + thread * own_bytes;
    int32_t terms[kMaxBlockRows];
    Block block = {words, stride, 0, 0, by_rows ? 0 : begin, by_rows ? columns : end, nullptr};
    const size_t end_row = by_rows ? end : left.rows;
    for (block.row = by_rows ? begin : 0; block.row < end_row; block.row += block.rows) {
      block.rows = std::min(block_rows, end_row - block.row);
      left.Read(block.row, block.rows, depth, right.words(), words + words_bytes, words);
      if (right.zero_point() != 0) {
        FindRowTerms(block, right, terms);
        block.row_terms = terms;
      }
      multiply(block, right, result);
    }
  });
}

template <class Result>
void MultiplyInto(const LevelRows& left, const PackedLevels& right, const Result& result) {
  DispatchDot(right.words(),
              [&]<class Dot>() { Multiply(left, right, MultiplyBlock<Dot, Result>, &result); });
}

// What the zero points, and the offset of the words, add to each column whatever the row.
std::vector<int32_t> StartsOf(const LevelRows& left, const PackedLevels& right,
                              const int32_t* bias) {
  std::vector<int32_t> starts(right.padded_columns());
  const auto zero = static_cast<uint32_t>(left.levels.zero_point + OffsetOf(right.words()));
  const auto zeros = static_cast<uint32_t>(right.depth() * right.zero_point());
  const int32_t* sums = right.column_sums();
  for (size_t j = 0; j < right.columns(); ++j) {
    starts[j] = static_cast<int32_t>((bias ? bias[j] : 0) - zero * (sums[j] - zeros));
  }
  return starts;
}

std::vector<float> Padded(const float* values, const PackedLevels& right) {
  std::vector<float> padded(right.padded_columns());
  std::copy_n(values, right.columns(), padded.begin());
  return padded;
}

}  // namespace

void MultiplyToLevels(const LevelRows& left, const PackedLevels& right,
                      const Requantization& requantization, uint8_t* result, size_t stride) {
  const std::vector<int32_t> starts = StartsOf(left, right, requantization.bias);
  const std::vector<float> scales = Padded(requantization.scales, right);
  MultiplyInto(left, right,
               tiles::ToLevels{LevelRounder(requantization.levels), starts.data(), scales.data(),
                               result, stride});
}

void MultiplyToInts(const LevelRows& left, const PackedLevels& right, int32_t* result) {
  const std::vector<int32_t> starts = StartsOf(left, right, nullptr);
  MultiplyInto(left, right, tiles::ToInts{starts.data(), result, right.columns()});
}

void MultiplyToFloats(const LevelRows& left, const PackedLevels& right, const FloatScales& scales,
                      const ResultMatrix& result) {
  const std::vector<float> padded = Padded(scales.weight_scales, right);
  MultiplyInto(left, right,
               tiles::ToFloats{{scales.ranges, scales.range_step, padded.data()},
                               right.column_sums(),
                               OffsetOf(right.words()),
                               result});
}

}  // namespace tensorloom
