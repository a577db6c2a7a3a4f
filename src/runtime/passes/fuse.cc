// Chooses the steps that run as one.
#include <algorithm>

#include "ops/math/elementwise.h"
#include "runtime/fused/cpu_loops.h"
#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

using Group = std::vector<Step*>;

void Replace(Plan& plan, const std::vector<Group>& groups) {
  std::vector<bool> removed(plan.steps.size());
  for (const Group& group : groups) {
    if (group.size() > 1) Fuse(plan, group, DescribeSteps(group), removed);
  }
  plan.RemoveSteps(removed);
}

bool TakesEpilogue(const Step& step, const Facts& facts) {
  if (IsMatMul(step)) return facts.ShapeOf(step.inputs[1]).rank() <= 2;
  return IsConvolution(step) || (IsFloatStep(step) && DenseDepthRank(*step.bound) > 0);
}

bool IsActivation(const Step& step) {
  return Is(step, "Relu") || Is(step, "Relu6") || Is(step, "LeakyRelu") || Is(step, "Prelu");
}

// The head, and the views, at most two additions and the activation that follow it.
Group FindEpilogue(Step& head, const PlanIndex& index, const Facts& facts,
                   const std::vector<bool>& is_taken) {
  Group group = {&head};
  for (int additions = 0; !IsActivation(*group.back());) {
    const Slot value = group.back()->outputs[0];
    Step* next = index.SoleConsumer(value);
    if (next == nullptr || is_taken[index.PositionOf(*next)] || !index.CanJoin(head, *next)) break;
    if (IsAddition(*next) || Is(*next, "_ApplyScales")) {
      const bool is_first = next->inputs[0] == value;
      const bool adds_scalar = facts.ShapeOf(next->inputs[is_first ? 1 : 0]).is_scalar();
      if (++additions > 2 || adds_scalar || (!is_first && Is(*next, "BiasAdd"))) break;
    } else if (next->inputs[0] != value || !(IsView(*next) || IsActivation(*next))) {
      break;
    }
    group.push_back(next);
  }
  while (IsView(*group.back())) group.pop_back();
  return group;
}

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

void FuseProducts(Plan& plan, const Facts& facts) {
  const PlanIndex index(plan);
  std::vector<Group> groups;
  std::vector<bool> is_taken(plan.steps.size());
  // Backwards, so that a sum of two products goes to the later one.
  for (size_t i = plan.steps.size(); i-- > plan.setup.num_steps;) {
    if (!TakesEpilogue(plan.steps[i], facts)) continue;
    groups.push_back(FindEpilogue(plan.steps[i], index, facts, is_taken));
    for (const Step* step : groups.back()) is_taken[index.PositionOf(*step)] = true;
  }
  Replace(plan, groups);
}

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
  Replace(plan, groups);
}

}  // namespace tensorloom
