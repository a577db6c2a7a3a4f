// The microkernel of products with at most four columns, whose vectors lie along the depth.
#pragma once

#include <cstddef>

#include "compute/gemm_kernel.h"

namespace tensorloom {

// Copies each of the first `columns` columns of a right panel, one after the other.
void UnpackColumns(const float* panel, size_t columns, size_t depth, float* unpacked);

// Like MultiplyRuns, for unpacked columns.
void DotRuns(const LeftRows& left, const float* unpacked, size_t columns,
             const ResultMatrix& result, size_t row);

}  // namespace tensorloom
