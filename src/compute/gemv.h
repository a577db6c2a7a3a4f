// Float32 products that read both operands where they lie.
#pragma once

#include "compute/epilogue.h"
#include "compute/matrix_view.h"

namespace tensorloom {

// result = left * right, one vector-matrix product at a time. The fastest way when either side is a
// vector, since the matrix is then read once. The depth is at least 1.
void MultiplyUnpacked(const MatrixView<float>& left, const MatrixView<float>& right,
                      const ResultMatrix& result);

}  // namespace tensorloom
