#include "runtime/passes/narrow_calls.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {

void RemoveUnused(Plan& plan, FunctionLibrary* library) {
  // An input that may be dead decides whether its step runs.
  const bool narrows = library != nullptr && !HasBranches(plan);
  std::vector<bool> is_used(plan.num_slots);
  std::vector<bool> constant_is_used(plan.constants.size());
  const auto use = [&](const std::vector<Slot>& slots) {
    for (const Slot slot : slots)
      (IsConstant(slot) ? constant_is_used[~slot] : is_used[slot]) = true;
  };
  use(plan.results);
  // Back edges need no second sweep: the end of a loop uses them all.
  std::vector<bool> removed(plan.steps.size());
  for (size_t i = plan.steps.size(); i-- > 0;) {
    Step& step = plan.steps[i];
    removed[i] = !step.is_required && std::none_of(step.outputs.begin(), step.outputs.end(),
                                                   [&](Slot slot) { return is_used[slot]; });
    if (removed[i]) continue;
    if (narrows && step.kind == StepKind::kControl) NarrowCall(step, is_used, *library);
    use(step.inputs);
  }
  plan.RemoveSteps(removed);
  for (size_t i = 0; i < plan.constants.size(); ++i) {
    if (!constant_is_used[i]) plan.constants[i].Reset();
  }
}

}  // namespace tensorloom
