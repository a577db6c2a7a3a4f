// The GPU abilities of ops whose own kernels serve on either device. An op that needs another
// kernel there has it in a file src/ops/<family>/<name>_gpu.cc.
#pragma once

#include "framework/gpu_kernel.h"

namespace tensorloom {

// `host_inputs` has a bit for each input that is read on the CPU, the lowest for the first.
constexpr GpuKernel GpuForwards(uint32_t host_inputs = 0) {
  return {GpuKernel::Kind::kForwards, host_inputs};
}
constexpr GpuKernel GpuIndexes(uint32_t host_inputs = 0) {
  return {GpuKernel::Kind::kIndexes, host_inputs};
}
constexpr GpuKernel GpuGathers(uint32_t host_inputs = 0) {
  return {.kind = GpuKernel::Kind::kIndexes, .host_inputs = host_inputs, .checks_indices = true};
}
constexpr GpuKernel GpuCopies(uint32_t host_inputs = 0) {
  return {GpuKernel::Kind::kComputes, host_inputs};
}
inline constexpr GpuKernel kGpuMeasures = {GpuKernel::Kind::kMeasures};

}  // namespace tensorloom
