// Products of 8-bit matrices. The sums are exact 32-bit integers, in every build and with any
// number of threads. No operand is empty.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/epilogue.h"
#include "compute/int8/level_rows.h"
#include "compute/int8/packed_levels.h"

namespace tensorloom {

// Each operand has its zero point taken off. `stride` is from one row of the result to the next.
void MultiplyToLevels(const LevelRows& left, const PackedLevels& right,
                      const Requantization& requantization, uint8_t* result, size_t stride);

// For operands whose zero points are level 0.
void MultiplyToInts(const LevelRows& left, const PackedLevels& right, int32_t* result);

// How a row of floats was quantized.
struct RowRange {
  float scale;
  int32_t zero_point;
};

// Dynamic range. Row i has the range ranges[i * range_step], and the weights' zero point is level
// 0.
struct FloatScales {
  const RowRange* ranges;
  size_t range_step;
  // One for each column.
  const float* weight_scales;
};

void MultiplyToFloats(const LevelRows& left, const PackedLevels& right, const FloatScales& scales,
                      const ResultMatrix& result);

}  // namespace tensorloom
