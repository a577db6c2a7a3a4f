// A softmax between two products runs as one step with them, and with the transposes that part the
// heads and join them. The GPU's shaders have their own fusions of these steps.
#include <algorithm>

#include "runtime/fused/attention.h"
#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// The most steps between a product and the softmax.
constexpr int kMaxDistance = 8;

class AttentionFinder {
 public:
  AttentionFinder(const PlanIndex& index, const std::vector<bool>& removed)
      : index_(index), removed_(removed) {}

  // In the order that LowerAttention expects, or empty.
  Group Find(Step& scores) const {
    if (!IsProduct(scores)) return {};
    Group group = {&scores};
    bool has_softmax = false;
    for (int distance = 0; group.size() == 1 || !IsProduct(*group.back()); ++distance) {
      const Slot value = group.back()->outputs[0];
      Step* next = index_.SoleConsumer(value);
      if (next == nullptr || distance > kMaxDistance || removed_[index_.PositionOf(*next)])
        return {};
      if (Is(*next, "Softmax")) {
        if (std::exchange(has_softmax, true)) return {};
        distance = 0;
      } else if (IsView(*next) ? next->inputs[0] != value
                               : !IsProduct(*next) && FindScoreRow(*next->bound) == nullptr) {
        return {};
      }
      group.push_back(next);
    }
    if (!has_softmax) return {};
    Step& mix = *group.back();
    Step* after = index_.SoleConsumer(mix.outputs[0]);
    if (PlaceOfLastAxis(after) == 1) group.push_back(after);
    for (const Slot slot : {scores.inputs[0], scores.inputs[1], mix.inputs[0], mix.inputs[1]}) {
      Step* before = index_.Producer(slot);
      const int place = PlaceOfLastAxis(before);
      const bool is_in_rows = place == 1 || (place == 2 && slot != scores.inputs[0]);
      if (is_in_rows && index_.NumUses(slot) == 1) group.insert(group.begin(), before);
    }
    const auto can_join = [&](const Step* step) { return index_.CanJoin(*step, *group.back()); };
    return std::ranges::all_of(group, can_join) ? group : Group();
  }

 private:
  // A product with weights is better off alone, since it packs them once.
  bool IsProduct(const Step& step) const {
    return step.site == Site::kCpu && IsFloatStep(step) && step.inputs.size() == 2 &&
           (IsAnyMatMul(step) || Is(step, "Einsum")) && !index_.IsSteady(step.inputs[1]);
  }

  // Where a Transpose puts its input's last axis, counting from 1 at the end. Otherwise 0.
  int PlaceOfLastAxis(const Step* step) const {
    if (step == nullptr || !Is(*step, "Transpose") || removed_[index_.PositionOf(*step)] ||
        index_.IsSteady(step->outputs[0])) {
      return 0;
    }
    const Dims order = index_.IntsAt(step->inputs[1]);
    return static_cast<int>(order.end() - std::ranges::find(order, std::ssize(order) - 1));
  }

  const PlanIndex& index_;
  const std::vector<bool>& removed_;
};

}  // namespace

void FuseAttention(Plan& plan) {
  if (std::ranges::none_of(plan.steps, [](const Step& step) { return Is(step, "Softmax"); }))
    return;
  const PlanIndex index(plan);
  std::vector<bool> removed(plan.steps.size());
  for (size_t i = plan.setup.num_steps; i < plan.steps.size(); ++i) {
    if (removed[i]) continue;
    const Group group = AttentionFinder(index, removed).Find(plan.steps[i]);
    if (group.empty()) continue;
    auto fusion = std::make_unique<Fusion>(group);
    fusion->member_lowering = LowerAttention;
    Fuse(plan, group, std::move(fusion), removed);
  }
  plan.RemoveSteps(removed);
}

}  // namespace tensorloom
