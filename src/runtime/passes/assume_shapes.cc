#include <algorithm>
#include <map>
#include <set>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"
#include "runtime/passes/variable_uses.h"

namespace tensorloom {

void AssumeVariableShapes(Plan& plan) {
  // Each assumption is checked in every run, so make none that FoldShapes could not use.
  if (std::ranges::none_of(plan.steps, Measures) || HasBranches(plan)) return;
  const VariableUses variables(plan);
  const Facts facts(plan, Trust::kDeclared);
  std::set<std::string> replaced;
  std::map<std::string, Shape> assumed;
  for (Step& step : plan.steps) {
    if (variables.MayReachAny(step, Access::kReplaces)) break;
    const Access access = AccessOf(step);
    for (const Slot slot : step.inputs) {
      const std::string* key = variables.KeyOf(slot);
      if (key == nullptr) continue;
      if (access >= Access::kReplaces) replaced.insert(*key);
      const Shape& declared = facts[slot].handle.shape;
      if (access != Access::kReads || slot != step.inputs[0] || !declared.is_known() ||
          replaced.contains(*key) ||
          assumed.try_emplace(*key, declared).first->second != declared) {
        continue;
      }
      step.assumed_shape = declared;
      // Even if only its shape is used, it fails for a variable that has no value.
      step.is_required = true;
    }
  }
  plan.assumed_shapes.assign(assumed.begin(), assumed.end());
}

}  // namespace tensorloom
