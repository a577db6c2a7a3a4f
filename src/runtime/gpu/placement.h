// Decides where an op runs, from what the GPU offers and where the op's inputs are.
#pragma once

#include <vector>

#include "framework/kernel_context.h"

namespace tensorloom {

enum class DevicePolicy : uint8_t {
  kCpu,
  // On the GPU if an input is, as for eager ops.
  kFollowInputs,
  // On the GPU wherever it has a shader, except for arithmetic on shapes, counters and scalars.
  kGpu,
};

// When this is false, only a GPU session needs to place anything.
inline bool IsAnythingOnGpu() {
  return Device::installed != nullptr && Device::installed->num_residents > 0;
}

// A variable's value for its handle; any other tensor is its own contents.
const Tensor& ContentsOf(const Tensor& tensor);

struct Placement {
  // Null for the CPU.
  const GpuKernel* kernel = nullptr;
  // Must be read back from the GPU before the op can run.
  std::vector<Tensor> missing;
};

Placement Place(const BoundOp& bound, std::span<const Tensor> inputs, DevicePolicy policy);

// Runs an op for which nothing is missing. Returns whether it, or what it passed on, is on the GPU.
bool RunPlaced(const Invocation& call, const Placement& placement);

// Places and runs an eager op. Throws if that would mean waiting for the GPU.
void RunFollowingInputs(const Invocation& call);

}  // namespace tensorloom
