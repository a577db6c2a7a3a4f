// Packed, cache-blocked float32 matrix products, for every transpose form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compute/epilogue.h"
#include "compute/gemm_kernel.h"
#include "compute/matrix_view.h"
#include "tensor/tensor.h"

namespace tensorloom {

// A right-hand side rearranged for the microkernel, to be used by many products.
class PackedMatrix {
 public:
  explicit PackedMatrix(const MatrixView<float>& matrix);

  static uint64_t SizeInBytes(size_t rows, size_t columns);

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }

  // The right panels, from `column` on, of the depth block that starts at `row`.
  const float* Panels(size_t row, size_t depth, size_t column) const;

 private:
  size_t rows_;
  size_t columns_;
  Tensor panels_;
};

// A matrix cut into equal groups of columns, each packed by itself.
using PackedGroups = std::vector<PackedMatrix>;
PackedGroups PackColumnGroups(const MatrixView<float>& matrix, size_t groups);

// A left-hand side that need not exist in memory, such as the patches of an image.
class RowSource {
 public:
  // Writes columns [column, column + depth) of `rows` rows, 1 to kPanelRows, as a left panel.
  virtual void PackPanel(size_t row, size_t rows, size_t column, size_t depth,
                         float* panel) const = 0;

  // How many columns mostly lie together in memory. Long runs need no packing.
  virtual size_t RunLength() const { return 0; }

  // Finds the same columns of as many as it can of `rows` rows, writing into `runs`.
  virtual LeftRows FindRuns(size_t /*row*/, size_t /*rows*/, size_t /*column*/, size_t /*depth*/,
                            LeftRun* /*runs*/) const {
    return {};
  }

 protected:
  ~RowSource() = default;
};

// result = left * right. Any size may be zero. Only `result` is written, and it must not overlap an
// operand. With dense operands nothing is allocated, so a worker may call these.
void Gemm(const MatrixView<float>& left, const MatrixView<float>& right,
          const ResultMatrix& result);
void Gemm(const MatrixView<float>& left, const PackedMatrix& right, const ResultMatrix& result);
void Gemm(const RowSource& left, size_t rows, const PackedMatrix& right,
          const ResultMatrix& result);

// False for the products that read their right-hand side where it lies: a vector on either side, or
// very little work. A PackedMatrix would only slow those down.
bool GemmPacksRight(size_t rows, size_t depth, size_t columns);

}  // namespace tensorloom
