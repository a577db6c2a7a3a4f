#include <algorithm>
#include <map>
#include <set>

#include "ops/state/shared_resource.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// What the set-up gives is kept, so no step of it may give many more elements than it takes.
constexpr int64_t kMaxGrowth = int64_t{1} << 20;

bool IsUnconditional(const Step& step) {
  return step.kind == StepKind::kKernel && step.guards.empty() && step.token == kNoSlot;
}

bool OnlyReadsVariable(const Step& step) {
  return Is(step, "ReadVariableOp") || Is(step, "ResourceGather") || Is(step, "ResourceGatherNd") ||
         Is(step, "VariableShape") || Is(step, "VarIsInitializedOp") ||
         Is(step, "IsVariableInitialized") || Is(step, "DisableCopyOnRead") ||
         Is(step, "_ReadAgain");
}

// Whether the step finds the same variable in every run.
bool FindsVariable(const Step& step) {
  return step.bound && OpensVariable(step.bound->op()) &&
         !ResourceKey(step.bound->attrs(), step.name).empty();
}

class Hoister {
 public:
  explicit Hoister(Plan& plan)
      : plan_(plan),
        facts_(plan, Trust::kDeclared),
        is_steady_(plan.num_slots),
        is_fresh_(plan.num_slots) {
    for (const Step& step : plan.steps) {
      if (FindsVariable(step)) keys_[step.outputs[0]] = ResourceKey(step.bound->attrs(), step.name);
      if (OnlyReadsVariable(step)) continue;
      for (const Slot slot : step.inputs) {
        if (const auto key = keys_.find(slot); key != keys_.end()) written_.insert(key->second);
      }
    }
  }

  void Run() {
    std::vector<Step> setup;
    std::vector<bool> moved;
    for (Step& step : plan_.steps) {
      moved.push_back(IsSteady(step));
      has_unknown_writes_ = has_unknown_writes_ || MayWriteAnyVariable(step);
      for (const Slot slot : step.outputs) {
        is_steady_[slot] = moved.back();
        is_fresh_[slot] = step.inputs.empty();
      }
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
      const auto key = keys_.find(step.inputs[0]);
      return key != keys_.end() && is_steady_[key->first] && !has_unknown_writes_ &&
             !written_.contains(key->second) && !IsHandle(step.bound->output_types()[0]);
    }
    // A step on constants alone is here because it was too large to fold, or failed.
    return IsPure(step) && !step.bound->op().is_custom &&
           std::ranges::none_of(step.bound->output_types(), IsHandle) &&
           !std::ranges::all_of(step.inputs, IsConstant) &&
           std::ranges::all_of(step.inputs, [&](Slot slot) { return IsSteadyValue(slot); }) &&
           StaysSmall(step);
  }

  bool IsSteadyValue(Slot slot) const {
    return IsConstant(slot) || (is_steady_[slot] && !keys_.contains(slot));
  }

  // Approximate, which spares it checks for overflow. Negative if unknown.
  double CountElements(const std::vector<Slot>& slots) const {
    double total = 0;
    for (const Slot slot : slots) {
      const Shape shape = facts_.ShapeOf(slot);
      if (!shape.is_known()) return -1;
      double count = 1;
      for (const int64_t size : shape.dims()) count *= static_cast<double>(size);
      total += count;
    }
    return total;
  }

  bool StaysSmall(const Step& step) const {
    const double given = CountElements(step.outputs);
    return given >= 0 && given <= CountElements(step.inputs) + kMaxGrowth;
  }

  // Writes through a handle that came straight from a variable's node are in `written_`.
  bool MayWriteAnyVariable(const Step& step) const {
    if (!step.bound || OnlyReadsVariable(step)) return false;
    if (step.bound->op().is_custom || step.may_find_variables) return true;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Slot slot = step.inputs[i];
      const bool is_handle = step.bound->input_types()[i] == DType::kResource ||
                             step.bound->is_ref_input(static_cast<int>(i));
      if (is_handle && (IsConstant(slot) || !is_fresh_[slot])) return true;
    }
    return false;
  }

  Plan& plan_;
  const Facts facts_;
  // The variable behind each handle.
  std::map<Slot, std::string> keys_;
  // The variables that the plan may write. Their reads stay where they are.
  std::set<std::string> written_;
  std::vector<bool> is_steady_;
  // By slot: whether it comes from a step without inputs, as a variable's or a table's handle does.
  std::vector<bool> is_fresh_;
  bool has_unknown_writes_ = false;
  // After it, a node finds a new variable.
  const bool has_destroy_ = std::ranges::any_of(
      plan_.steps, [](const Step& step) { return Is(step, "DestroyResourceOp"); });
};

}  // namespace

void HoistSetup(Plan& plan) {
  if (std::ranges::any_of(plan.steps, FindsVariable)) Hoister(plan).Run();
}

}  // namespace tensorloom
