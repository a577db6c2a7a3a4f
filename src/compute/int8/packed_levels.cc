#include "compute/int8/packed_levels.h"

#include "base/checked_math.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

// Returns the sum of the column's levels. `to` is its place in the first step of its panel.
uint32_t PackColumn(const uint8_t* from, size_t step, size_t depth, uint8_t flip, size_t word,
                    uint8_t* to) {
  uint32_t sum = 0;
  const size_t within = word - 1;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t k = 0; k < depth; ++k, from += step) {
    const uint8_t level = *from ^ flip;
    to[(k & ~within) * PackedLevels::kColumns + (k & within)] = level;
    sum += static_cast<int8_t>(level);
  }
  return sum;
}

}  // namespace

PackedLevels::PackedLevels(const MatrixView<uint8_t>& matrix, const Levels& levels)
    : depth_(matrix.rows),
      columns_(matrix.columns),
      words_(FastestWords()),
      steps_(CeilDiv(depth_, LevelsInWord(words_))),
      zero_point_(levels.zero_point) {
  const size_t word = LevelsInWord(words_);
  const auto panels = static_cast<int64_t>(CeilDiv(columns_, kColumns));
  column_sums_ = Tensor::Zeros(DType::kInt32, {panels, kColumns});
  panels_ = Tensor::Zeros(DType::kUInt8, {panels + (zero_point_ != 0 ? 1 : 0),
                                          static_cast<int64_t>(steps_ * word), kColumns});
  uint8_t* const first = panels_.mutable_data<uint8_t>();
  uint32_t* const sums = column_sums_.mutable_data<uint32_t>();
  const size_t step = matrix.transposed ? 1 : matrix.stride;
  const Work work = {uint64_t{depth_} * columns_};
  ParallelForUnits(columns_, kColumns, work, [&](size_t begin, size_t end) {
    for (size_t column = begin; column < end; ++column) {
      uint8_t* to = first + column / kColumns * panel_bytes() + column % kColumns * word;
      sums[column] = PackColumn(matrix.At(0, column), step, depth_, levels.flip(), word, to);
    }
  });
  const uint8_t one = 1;
  if (zero_point_ != 0) PackColumn(&one, 0, depth_, 0, word, const_cast<uint8_t*>(Ones()));
}

}  // namespace tensorloom
