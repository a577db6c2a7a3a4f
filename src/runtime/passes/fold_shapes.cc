#include <algorithm>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {

bool FoldShapes(Plan& plan) {
  // The shape of a dead value is dead, which no constant is.
  if (std::ranges::none_of(plan.steps, Measures) || HasBranches(plan)) return false;
  const Facts facts(plan, Trust::kChecked);
  const PlanIndex index(plan);
  std::vector<Slot> folded(plan.num_slots, kNoSlot);
  bool has_folded = false;
  const auto replace = [&](std::vector<Slot>& slots) {
    for (Slot& slot : slots) {
      if (IsConstant(slot) || !facts[slot].value || facts[slot].is_partial) continue;
      if (index.Producer(slot) == nullptr) continue;
      if (folded[slot] == kNoSlot) folded[slot] = plan.AddConstant(facts[slot].value);
      slot = folded[slot];
      has_folded = true;
    }
  };
  for (Step& step : plan.steps) {
    if (step.kind == StepKind::kLoopEnd) continue;
    replace(step.inputs);
    if (!Measures(step)) continue;
    // What was measured still runs, since its checks are what make the shape true.
    for (const Slot slot : step.inputs) {
      if (Step* producer = index.Producer(slot)) producer->is_required = true;
    }
  }
  replace(plan.results);
  return has_folded;
}

}  // namespace tensorloom
