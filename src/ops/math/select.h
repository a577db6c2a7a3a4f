// The row function of Select and SelectV2.
#pragma once

#include "compute/row.h"

namespace tensorloom {

// Takes bools, and two inputs of 4-byte elements.
void SelectVectorRow(const RowInput* inputs, void* output, size_t size);

}  // namespace tensorloom
