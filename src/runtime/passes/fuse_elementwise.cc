// A tree of element-wise ops runs as one step. On the GPU it may hold reductions along rows too.
#include <algorithm>

#include "gpu/rows.h"
#include "ops/math/elementwise.h"
#include "ops/math/elementwise_gpu.h"
#include "runtime/fused/cpu_loops.h"
#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

constexpr size_t kMaxGpuTerms = 48;
// A longer row is reduced by many workgroups, which a tree cannot do.
constexpr int64_t kLongestRow = 16384;

bool IsCpuTerm(const Step& step) {
  return IsFloatStep(step) && (step.bound->op().kernel == ElementwiseKernel || IsAddition(step)) &&
         (Is(step, "BiasAdd") || FindRow(step.bound->op().name(), DType::kFloat32) != nullptr);
}

bool ReducesRows(const Step& step, const PlanIndex& index, const Facts& facts) {
  const Tensor* axes = index.Constant(step.inputs[1]);
  if (axes == nullptr || axes->size() != 1 || !TakesGpuFloats(*step.bound)) return false;
  const Shape shape = facts.ShapeOf(step.inputs[0]);
  const int64_t axis = axes->ToInts()[0];
  if (shape.rank() < 1) return axis == -1;
  return (axis == -1 || axis == shape.rank() - 1) && shape.dim(-1) <= kLongestRow;
}

// Its site shows that the device has its dtypes.
bool IsGpuTerm(const Step& step, const PlanIndex& index, const Facts& facts) {
  if (!IsPure(step)) return false;
  const OpEntry& op = step.bound->op();
  if (gpu::ShortensRows(op.name())) return ReducesRows(step, index, facts);
  if (Is(step, "AddN")) return step.inputs.size() <= 3 && TakesGpuFloats(*step.bound);
  if (Is(step, "Select")) {
    // A vector may pick rows, which is no broadcast.
    const int rank = facts.ShapeOf(step.inputs[0]).rank();
    return rank == 0 || rank > 1;
  }
  return op.gpu.run == kGpuElementwise.run || IsAddition(step) || gpu::ReductionsIn(op.name()) > 0;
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
    if (!index.CanJoin(step, *group[0])) return false;
    // There, computing a value again for each repeat costs less than a dispatch.
    if (step.site == Site::kGpu) {
      return group.size() < kMaxGpuTerms && step.bound->attrs().GetBoolOr("keep_dims", true);
    }
    return group.size() < kMaxExpressionTerms &&
           !IsBroadcast(facts.ShapeOf(step.outputs[0]), facts.ShapeOf(group[0]->outputs[0]));
  };
  use(plan.results, kUsedOutside);
  for (size_t i = plan.steps.size(); i-- > plan.setup.num_steps;) {
    Step& step = plan.steps[i];
    int group = kUsedOutside;
    if (step.site == Site::kGpu ? IsGpuTerm(step, index, facts) : IsCpuTerm(step)) {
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
