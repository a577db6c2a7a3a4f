// A product or a convolution, and what can be applied to its sums, run as one step.
#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"
#include "runtime/passes/shader_epilogues.h"

namespace tensorloom {
namespace {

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

}  // namespace

void FuseProducts(Plan& plan, const Facts& facts) {
  const PlanIndex index(plan);
  ShaderEpilogues for_shaders(plan, index, facts);
  std::vector<Group> groups;
  std::vector<bool> is_taken(plan.steps.size());
  // Backwards, so that a sum of two products goes to the later one.
  for (size_t i = plan.steps.size(); i-- > plan.setup.num_steps;) {
    Step& head = plan.steps[i];
    if (ShaderEpilogues::CanFollow(head)) {
      groups.push_back(for_shaders.Find(head, is_taken));
    } else if (TakesEpilogue(head, facts)) {
      groups.push_back(FindEpilogue(head, index, facts, is_taken));
    } else {
      continue;
    }
    for (const Step* step : groups.back()) is_taken[index.PositionOf(*step)] = true;
  }
  FuseGroups(plan, groups);
}

}  // namespace tensorloom
