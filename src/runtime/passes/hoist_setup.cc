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

  struct Size {
    double elements = 0;
    double bytes = 0;
  };

  std::optional<Size> SizeOfAll(const std::vector<Slot>& slots, const DTypes& types) const {
    Size total;
    for (size_t i = 0; i < slots.size(); ++i) {
      const Shape shape = facts_.ShapeOf(slots[i]);
      if (!shape.is_known()) return std::nullopt;
      total.elements += ApproximateSize(shape);
      total.bytes += ApproximateSize(shape) * static_cast<double>(SizeOf(types[i]));
    }
    return total;
  }

  // If so, its inputs are kept and not its outputs. A widened weight has no more elements, and an
  // attention mask has narrow ones.
  bool IsSureToGrow(const Step& step) const {
    const std::optional<Size> taken = SizeOfAll(step.inputs, step.bound->input_types());
    const std::optional<Size> given = SizeOfAll(step.outputs, step.bound->output_types());
    return taken && given && given->elements > taken->elements + kMaxPreparedGrowth &&
           given->bytes > taken->bytes + kMaxPreparedGrowth * sizeof(float);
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
