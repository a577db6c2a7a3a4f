// Runs an op at the site that it was given, and moves its inputs there.
#pragma once

#include <vector>

#include "framework/kernel_context.h"
#include "runtime/site.h"

namespace tensorloom {

inline bool IsAnythingOnGpu() {
  return Device::installed != nullptr && Device::installed->num_residents > 0;
}

// A variable's value for its handle; any other tensor is its own contents.
const Tensor& ContentsOf(const Tensor& tensor);

// Whether an op that has this GPU kernel reads that input on the CPU all the same.
bool ReadsOnHost(const BoundOp& bound, const GpuKernel& kernel, size_t input);

// Those of the values' contents that must be read back from the GPU before the CPU can use them.
std::vector<Tensor> MissingOnHost(std::span<const Tensor> values);

// Gives the GPU a copy of each of the call's inputs, unless it has one or can do without.
void CopyToGpu(const Invocation& call);

// For a site that depends on the inputs.
bool GoesToGpu(Site site, const BoundOp& bound, std::span<const Tensor* const> inputs);

// Returns whether the op, or what it passed on, is on the GPU.
bool RunAt(Site site, const Invocation& call);

// Places and runs an eager op. Throws if that would mean waiting for the GPU.
void RunFollowingInputs(const Invocation& call);

}  // namespace tensorloom
