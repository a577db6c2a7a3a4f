// Reads and checks the scales and zero points among a private op's attributes.
#pragma once

#include <string_view>

#include "compute/int8/levels.h"
#include "framework/attrs.h"

namespace tensorloom {

// These throw, naming `what`, unless the scale is positive and finite, or `level` fits the dtype.
float CheckedScale(float scale, std::string_view what);
int CheckedLevel(int64_t level, DType dtype, std::string_view what);

// For int8 or uint8.
Levels LevelsOf(DType dtype, int64_t zero_point, std::string_view what);

struct Quantization {
  // From `T`, ROLE_scale and ROLE_zero_point, and from ROLE_min and ROLE_max if the op has them.
  Quantization(const Attrs& attrs, std::string_view role);

  float scale;
  Levels levels;
};

}  // namespace tensorloom
