// In `tensorloom/lite`, the integer kernels come on demand, with the quantized ops.
#pragma once

#include "framework/op_registry.h"

namespace tensorloom {

inline bool HasIntegerKernels() { return OpRegistry::Global().Find("_DynamicRangeMatMul") != nullptr; }

}  // namespace tensorloom
