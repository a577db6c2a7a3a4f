// The right-hand side of integer products, rearranged for the microkernel.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/int8/dot.h"
#include "compute/int8/levels.h"
#include "compute/matrix_view.h"
#include "tensor/tensor.h"

namespace tensorloom {

// A panel has, for each word of depth, the int8 weights of each of kColumns columns. Weights past
// the matrix's edges are zero, so whatever they meet adds nothing.
class PackedLevels {
 public:
  static constexpr size_t kColumns = 8;

  // `matrix` is depth by columns, and is not empty.
  PackedLevels(const MatrixView<uint8_t>& matrix, const Levels& levels);

  size_t depth() const { return depth_; }
  size_t columns() const { return columns_; }
  size_t padded_columns() const { return column_sums_.size(); }
  Words words() const { return words_; }
  size_t steps() const { return steps_; }
  int zero_point() const { return zero_point_; }
  size_t size_in_bytes() const { return panels_.size() + column_sums_.size_in_bytes(); }

  size_t panel_bytes() const { return steps_ * LevelsInWord(words_) * kColumns; }
  const uint8_t* Panel(size_t column) const {
    return panels_.data<uint8_t>() + column / kColumns * panel_bytes();
  }
  // With a zero point there is one more panel, of ones, which gives the sums of the input's rows.
  const uint8_t* Ones() const { return Panel(padded_columns()); }

  // Of the levels, with no zero point taken off.
  const int32_t* column_sums() const { return column_sums_.data<int32_t>(); }

 private:
  size_t depth_;
  size_t columns_;
  Words words_;
  size_t steps_;
  int zero_point_;
  Tensor column_sums_;
  Tensor panels_;
};

}  // namespace tensorloom
