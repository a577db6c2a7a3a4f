#include "runtime/passes/variable_uses.h"

#include "ops/state/shared_resource.h"

namespace tensorloom {

bool FindsVariable(const Step& step) {
  return step.bound && step.bound->op().effects.opens_variable() &&
         !ResourceKey(step.bound->attrs(), step.name).empty();
}

Access AccessOf(const Step& step) {
  if (!step.bound) return Access::kNone;
  const Access access = step.bound->op().effects.access;
  const bool passes_on = step.kind != StepKind::kKernel || access == Access::kNone ||
                         (!step.outputs.empty() && step.bound->is_ref_output(0));
  return passes_on ? Access::kDestroys : access;
}

VariableUses::VariableUses(const Plan& plan) : is_fresh_(plan.num_slots) {
  for (const Step& step : plan.steps) {
    if (FindsVariable(step)) keys_[step.outputs[0]] = ResourceKey(step.bound->attrs(), step.name);
    for (const Slot slot : step.outputs) is_fresh_[slot] = step.inputs.empty();
  }
}

const std::string* VariableUses::KeyOf(Slot slot) const {
  const auto found = keys_.find(slot);
  return found != keys_.end() ? &found->second : nullptr;
}

bool VariableUses::MayReachAny(const Step& step, Access access) const {
  if (!step.bound) return false;
  if (step.bound->op().is_custom || step.may_find_variables) return true;
  if (AccessOf(step) < access) return false;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const Slot slot = step.inputs[i];
    const bool is_handle = step.bound->input_types()[i] == DType::kResource ||
                           step.bound->is_ref_input(static_cast<int>(i));
    if (is_handle && (IsConstant(slot) || !is_fresh_[slot])) return true;
  }
  return false;
}

}  // namespace tensorloom
