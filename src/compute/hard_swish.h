// The row function of _HardSwish.
#pragma once

#include "compute/row.h"

namespace tensorloom {

// x * before * relu6(x + 3) * after, for floats. The last two inputs are scalars.
void HardSwishRow(const RowInput* inputs, void* output, size_t size);

}  // namespace tensorloom
