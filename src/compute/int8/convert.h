// Between floats and 8-bit levels. `to` may not overlap `from`, unless both are bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/int8/levels.h"
#include "compute/int8/product.h"

namespace tensorloom {

void QuantizeFloats(const float* from, size_t size, float scale, const Levels& levels, uint8_t* to);
void DequantizeLevels(const uint8_t* from, size_t size, float scale, const Levels& levels,
                      float* to);

// to[i] = table[from[i]].
void LookUpBytes(const uint8_t* from, size_t size, const uint8_t* table, uint8_t* to);

// How a row's own values decide its levels.
struct RangeRule {
  // Then level 127 is the greatest magnitude plus `epsilon`. Otherwise the levels run from the
  // least value to the greatest, with 0 among them.
  bool is_symmetric;
  float epsilon;
};

// Quantizes each row to int8. The scale of one that is not all finite is NaN, and so are its sums.
void QuantizeRows(const float* from, size_t rows, size_t depth, const RangeRule& rule, uint8_t* to,
                  RowRange* ranges);

}  // namespace tensorloom
