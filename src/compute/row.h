// Row functions: an element-wise op on one dtype, applied to a run of consecutive elements.
#pragma once

#include <cstddef>

namespace tensorloom {

inline constexpr size_t kMaxRowInputs = 3;

struct RowInput {
  const void* data;
  // One element stands for the whole row. A function of one input does not look at this.
  bool is_scalar = false;
};

// `output` may be the very memory of an input, but must not overlap one in any other way.
using RowFunction = void (*)(const RowInput* inputs, void* output, size_t size);

}  // namespace tensorloom
