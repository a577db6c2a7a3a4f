// A product or a convolution, and what can be applied to its sums, run as one step.
#include <set>
#include <utility>

#include "ops/math/elementwise_gpu.h"
#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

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

// A shader takes in any element-wise steps, even those that use a value twice, as swish does.
class ShaderEpilogues {
 public:
  ShaderEpilogues(Plan& plan, const PlanIndex& index, const Facts& facts)
      : plan_(plan), index_(index), facts_(facts) {}

  static bool CanFollow(const Step& step) {
    return step.site == Site::kGpu &&
           (IsMatMul(step) || IsConvolution(step) ||
            (IsFloatStep(step) && Is(step, "Einsum") && step.inputs.size() == 2));
  }

  // The head, and the most steps after it of which only the last is used elsewhere.
  Group Find(Step& head, const std::vector<bool>& is_taken) {
    if (users_.empty()) ListUsers();
    Group group;
    size_t length = 1;
    // The positions of the steps that have yet to use the group's values, once for each use.
    std::multiset<size_t> waiting;
    for (Step* step = &head; group.size() < kMaxSteps;) {
      waiting.erase(index_.PositionOf(*step));
      const bool is_closed = waiting.empty();
      // A view starts another expression, which sees only what the one before gives.
      if (IsView(*step) && !is_closed) break;
      group.push_back(step);
      if (is_closed && !IsView(*step)) length = group.size();
      const Slot value = step->outputs[0];
      const auto& users = users_[value];
      if (users.empty() || std::cmp_not_equal(users.size(), index_.NumUses(value))) break;
      waiting.insert(users.begin(), users.end());
      step = &plan_.steps[*waiting.begin()];
      if (is_taken[*waiting.begin()] || !index_.CanJoin(head, *step) || !Fits(*step, group)) break;
    }
    group.resize(length);
    return group;
  }

 private:
  static constexpr size_t kMaxSteps = 24;

  void ListUsers() {
    users_.resize(plan_.num_slots);
    for (const Step& step : plan_.steps) {
      for (const Slot slot : step.inputs) {
        if (!IsConstant(slot)) users_[slot].push_back(index_.PositionOf(step));
      }
    }
  }

  bool Fits(const Step& step, const Group& group) const {
    const Slot latest = group.back()->outputs[0];
    if (!IsPure(step)) return false;
    if (IsView(step)) return step.inputs[0] == latest;
    const bool has_formula = step.bound->op().gpu.run == kGpuElementwise.run || IsAddition(step) ||
                             Is(step, "_ApplyScales");
    const Shape sums = facts_.ShapeOf(latest);
    const Shape result = facts_.ShapeOf(step.outputs[0]);
    const bool grows =
        sums.is_known() && result.is_known() && ApproximateSize(result) > ApproximateSize(sums);
    return has_formula && IsFloatStep(step) && !grows;
  }

  Plan& plan_;
  const PlanIndex& index_;
  const Facts& facts_;
  // By slot: the positions of the steps that take it.
  std::vector<SmallVector<size_t, 2>> users_;
};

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
