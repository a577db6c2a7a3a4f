#include <algorithm>
#include <set>

#include "framework/common_effects.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"
#include "runtime/passes/variable_uses.h"
#include "runtime/preparation.h"

namespace tensorloom {
namespace {

bool IsUnconditional(const Step& step) {
  return step.kind == StepKind::kKernel && step.guards.empty() && step.token == kNoSlot;
}

class Hoister {
 public:
  explicit Hoister(Plan& plan)
      : plan_(plan), facts_(plan, Trust::kDeclared), variables_(plan), is_steady_(plan.num_slots) {
    for (const Step& step : plan.steps) {
      has_destroy_ |= step.kind == StepKind::kKernel && !step.bound->op().is_custom &&
                      step.bound->op().effects.access == Access::kDestroys;
      if (AccessOf(step) < Access::kUpdates) continue;
      for (const Slot slot : step.inputs) {
        if (const std::string* key = variables_.KeyOf(slot)) written_.insert(*key);
      }
    }
  }

  void Run() {
    std::vector<Step> setup;
    std::vector<bool> moved;
    for (Step& step : plan_.steps) {
      moved.push_back(IsSteady(step));
      has_unknown_writes_ = has_unknown_writes_ || variables_.MayReachAny(step, Access::kUpdates);
      for (const Slot slot : step.outputs) is_steady_[slot] = moved.back();
      if (moved.back()) setup.push_back(step);
    }
    plan_.RemoveSteps(moved);
    plan_.AddToSetup(std::move(setup));
  }

 private:
  bool IsSteady(const Step& step) const {
    if (!IsUnconditional(step)) return false;
    if (FindsVariable(step)) return !has_unknown_writes_ && !has_destroy_;
    if (Is(step, "ReadVariableOp")) {
      const std::string* key = variables_.KeyOf(step.inputs[0]);
      return key != nullptr && is_steady_[step.inputs[0]] && !has_unknown_writes_ &&
             !written_.contains(*key) && !IsHandle(step.bound->output_types()[0]);
    }
    return IsPure(step) && IsPure(step.bound->op().effects) && !step.inputs.empty() &&
           std::ranges::none_of(step.bound->output_types(), IsHandle) &&
           std::ranges::all_of(step.inputs, [&](Slot slot) { return IsSteadyValue(slot); }) &&
           !IsSureToGrow(step);
  }

  bool IsSteadyValue(Slot slot) const {
    return IsConstant(slot) || (is_steady_[slot] && variables_.KeyOf(slot) == nullptr);
  }

  // Negative if unknown.
  double CountElements(const std::vector<Slot>& slots) const {
    double total = 0;
    for (const Slot slot : slots) {
      const Shape shape = facts_.ShapeOf(slot);
      if (!shape.is_known()) return -1;
      total += ApproximateSize(shape);
    }
    return total;
  }

  // The store would not keep its outputs, but can then keep its inputs.
  bool IsSureToGrow(const Step& step) const {
    const double taken = CountElements(step.inputs);
    return taken >= 0 && CountElements(step.outputs) > taken + kMaxPreparedGrowth;
  }

  Plan& plan_;
  const Facts facts_;
  const VariableUses variables_;
  // The variables that the plan may write. Their reads stay where they are.
  std::set<std::string> written_;
  std::vector<bool> is_steady_;
  bool has_unknown_writes_ = false;
  // After it, a node finds a new variable.
  bool has_destroy_ = false;
};

}  // namespace

void HoistSetup(Plan& plan) {
  const auto may_start = [](const Step& step) {
    return FindsVariable(step) || (IsPure(step) && std::ranges::all_of(step.inputs, IsConstant));
  };
  if (std::ranges::any_of(plan.steps, may_start)) Hoister(plan).Run();
}

}  // namespace tensorloom
