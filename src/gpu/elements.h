// How shaders take elements: as floats to compute with, or as units of bytes that are only moved.
#pragma once

#include <cstddef>

#include "base/dtype.h"

namespace tensorloom {

inline bool IsGpuFloat(DType dtype) { return dtype == DType::kFloat32 || dtype == DType::kFloat16; }

// The widest unit, up to `widest`, that divides every size and offset ORed into `alignment`.
inline size_t UnitFor(size_t alignment, size_t widest) {
  alignment |= widest;
  return alignment & -alignment;
}

}  // namespace tensorloom
