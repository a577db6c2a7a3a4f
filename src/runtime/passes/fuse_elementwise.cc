// A tree of element-wise ops runs as one step.
#include <algorithm>

#include "ops/math/elementwise.h"
#include "runtime/fused/cpu_loops.h"
#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

bool IsElementwise(const Step& step) {
  return IsFloatStep(step) && (step.bound->op().kernel == ElementwiseKernel || IsAddition(step)) &&
         (Is(step, "BiasAdd") || FindRow(step.bound->op().name(), DType::kFloat32) != nullptr);
}

// Whether a value of that shape is sure to be repeated in a result of the other.
bool IsBroadcast(const Shape& shape, const Shape& result) {
  for (int axis = -1; shape.has_rank() && axis >= -result.rank(); --axis) {
    if (result.dim(axis) > 1 && (axis < -shape.rank() || shape.dim(axis) == 1)) return true;
  }
  return false;
}

}  // namespace

void FuseElementwise(Plan& plan, const Facts& facts) {
  constexpr int kUnused = -1;
  constexpr int kUsedOutside = -2;
  const PlanIndex index(plan);
  // Each holds its last step first, for now.
  std::vector<Group> groups;
  // By slot: the group that all its uses are in.
  std::vector<int> users(plan.num_slots, kUnused);
  const auto use = [&](const std::vector<Slot>& slots, int group) {
    for (const Slot slot : slots) {
      if (IsConstant(slot)) continue;
      users[slot] = users[slot] == kUnused || users[slot] == group ? group : kUsedOutside;
    }
  };
  const auto can_join = [&](const Step& step, const Group& group) {
    return group.size() < kMaxExpressionTerms && index.CanJoin(step, *group[0]) &&
           !IsBroadcast(facts.ShapeOf(step.outputs[0]), facts.ShapeOf(group[0]->outputs[0]));
  };
  use(plan.results, kUsedOutside);
  for (size_t i = plan.steps.size(); i-- > plan.setup.num_steps;) {
    Step& step = plan.steps[i];
    int group = kUsedOutside;
    if (IsElementwise(step)) {
      group = users[step.outputs[0]];
      if (group < 0 || !can_join(step, groups[group])) {
        group = static_cast<int>(groups.size());
        groups.emplace_back();
      }
      groups[group].push_back(&step);
    }
    use(step.inputs, group);
  }
  for (Group& group : groups) std::ranges::reverse(group);
  FuseGroups(plan, groups);
}

}  // namespace tensorloom
