#include "runtime/passes/passes.h"

namespace tensorloom {

void KeepOnHost(Plan& plan) {
  std::vector<bool> is_wanted(plan.num_slots);
  for (size_t at = plan.steps.size(); at-- > 0;) {
    Step& step = plan.steps[at];
    if (step.kind == StepKind::kLoopEnd) continue;
    step.prefers_host = std::any_of(step.outputs.begin(), step.outputs.end(),
                                    [&](Slot slot) { return is_wanted[slot]; });
    const bool is_kernel = step.kind == StepKind::kKernel;
    const GpuKernel* kernel = is_kernel ? FindGpuKernel(*step.bound) : nullptr;
    if (kernel != nullptr && kernel->kind == GpuKernel::Kind::kMeasures) continue;
    const DTypes& types = step.bound->input_types();
    for (size_t i = 0; i < std::min(step.inputs.size(), types.size()); ++i) {
      if (IsConstant(step.inputs[i]) || !(IsIndex(types[i]) || types[i] == DType::kBool)) continue;
      if (step.prefers_host || kernel == nullptr || kernel->needs_on_host(i, step.inputs.size())) {
        is_wanted[step.inputs[i]] = true;
      }
    }
  }
}

}  // namespace tensorloom
