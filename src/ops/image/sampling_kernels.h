// The curves with which antialiased resizing weighs the pixels around a point.
#pragma once

#include <string_view>

namespace tensorloom {

struct SamplingKernel {
  std::string_view name;
  // The weight is zero beyond this distance.
  float radius;
  float (*weight)(float distance);
};

// Throws unless the name is one of TensorFlow's, such as "lanczos3".
SamplingKernel SamplingKernelNamed(std::string_view name);

}  // namespace tensorloom
