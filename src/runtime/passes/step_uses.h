// What becomes of each step's results, as far as that bears on where the step should run.
#pragma once

#include "runtime/passes/passes.h"

namespace tensorloom {

// Null unless it is a kernel that can do something on the GPU.
const GpuKernel* GpuKernelOf(const Step& step);
// Whether the CPU reads that input wherever the step runs.
bool AlwaysReadsOnHost(const Step& step, size_t input);

struct StepUse {
  // The CPU will read its integer results, as it does those that spell a shape.
  bool spells_shape = false;
  // Its results are not fetched, and go into indices, which the CPU can check if it has them.
  bool gives_indices = false;
  // The CPU will read its results, or what little work makes of them, and it may be little itself.
  bool is_light_and_read = false;
  // It gives many elements, which are floats or go into some that are.
  bool is_bulk_for_floats = false;
};

// By step.
std::vector<StepUse> FindStepUses(const Plan& plan, const Facts& facts, const PlanRole& role);

}  // namespace tensorloom
