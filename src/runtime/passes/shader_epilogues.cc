#include "runtime/passes/shader_epilogues.h"

#include <algorithm>

#include "ops/linalg/matmul_gpu.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {

bool ShaderEpilogues::CanFollow(const Step& step) {
  if (step.site != Site::kGpu || !IsPure(step) || step.inputs.size() != 2) return false;
  return IsAnyMatMul(step) || Is(step, "Einsum") ||
         (IsAnyConvolution(step) && step.bound->attrs().GetString("data_format").ends_with('C'));
}

Group ShaderEpilogues::Find(Step& head, const std::vector<bool>& is_taken) {
  constexpr size_t kMaxSteps = 24;
  if (users_.empty()) ListUsers();
  Group group;
  size_t length = 1;
  // The positions of the steps that have yet to use the group's values.
  std::vector<int64_t> waiting;
  for (Step* step = &head; group.size() < kMaxSteps;) {
    const bool may_end = waiting.empty() && IsGpuFloat(step->bound->output_types()[0]);
    // A view starts another expression, which sees only what the one before gives.
    if (IsView(*step) && !may_end) break;
    group.push_back(step);
    if (may_end && !IsView(*step)) length = group.size();
    const Slot value = step->outputs[0];
    const Dims& users = users_[value];
    // The plan's results are uses too.
    if (users.empty() || std::ssize(users) != index_.NumUses(value)) break;
    waiting.insert(waiting.end(), users.begin(), users.end());
    const int64_t next = std::ranges::min(waiting);
    std::erase(waiting, next);
    step = &plan_.steps[next];
    if (is_taken[next] || !index_.CanJoin(head, *step) || !Fits(*step, value)) break;
  }
  group.resize(length);
  return group;
}

void ShaderEpilogues::ListUsers() {
  users_.resize(plan_.num_slots);
  for (int64_t position = 0; position < std::ssize(plan_.steps); ++position) {
    for (const Slot slot : plan_.steps[position].inputs) {
      if (!IsConstant(slot)) users_[slot].push_back(position);
    }
  }
}

// Its site shows that the device has its dtypes.
bool ShaderEpilogues::Fits(const Step& step, Slot latest) const {
  if (!IsPure(step)) return false;
  if (IsView(step)) return step.inputs[0] == latest;
  if (step.bound->op().gpu.run != kGpuElementwise.run && !IsAddition(step) &&
      !Is(step, "_ApplyScales")) {
    return false;
  }
  const Shape sums = facts_.ShapeOf(latest);
  const Shape result = facts_.ShapeOf(step.outputs[0]);
  return !sums.is_known() || !result.is_known() || ApproximateSize(result) <= ApproximateSize(sums);
}

}  // namespace tensorloom
