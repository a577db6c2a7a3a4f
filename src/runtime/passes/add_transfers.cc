// Adds the transfers that follow from where the steps run, so that a run waits as seldom as it can.
#include <algorithm>

#include "runtime/fused/fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"
#include "runtime/passes/step_uses.h"

namespace tensorloom {
namespace {

bool NeedsOnHost(const Step& step, size_t input) {
  return (step.kind == StepKind::kKernel && step.site == Site::kCpu) ||
         AlwaysReadsOnHost(step, input);
}

bool IsOnGpu(const Plan& plan, Slot slot) {
  return !IsConstant(slot) && LocationOf(plan, slot) == Location::kGpu;
}

// A write in place would have to copy what a step that is put off still holds.
bool CanMove(const Step& step) {
  return (IsPure(step) && !step.bound->op().effects.patches_input) ||
         step.kind == StepKind::kPrepare ||
         (step.kind == StepKind::kKernel && Fusion::Of(*step.bound) != nullptr);
}

// Puts off the steps that wait until all that can do without them are over. Then one wait serves
// many, such as a detector's suppression of boxes for each class.
void PostponeWaits(Plan& plan) {
  // By slot: how many waits come before it is made.
  std::vector<int> rounds(plan.num_slots);
  // The round and the position of each step since the latest that cannot move.
  std::vector<std::pair<int, size_t>> order;
  // Their rounds are no earlier than this.
  int first_round = 0;
  const auto reorder = [&](size_t end) {
    std::ranges::sort(order);
    std::vector<Step> steps;
    for (const auto& [round, at] : order) {
      steps.push_back(std::move(plan.steps[at]));
      first_round = round;
    }
    std::ranges::move(steps, plan.steps.data() + end - steps.size());
    order.clear();
  };
  std::vector<bool> starts_loop(plan.steps.size());
  for (const Step& step : plan.steps) {
    if (step.kind == StepKind::kLoopEnd) starts_loop[step.loop_start] = true;
  }
  for (size_t at = plan.setup.num_steps; at < plan.steps.size(); ++at) {
    const Step& step = plan.steps[at];
    if (!CanMove(step) || starts_loop[at]) {
      reorder(at);
      for (const Slot slot : step.outputs) rounds[slot] = first_round;
      continue;
    }
    int round = first_round;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Slot slot = step.inputs[i];
      if (IsConstant(slot)) continue;
      round = std::max(round, rounds[slot] + (IsOnGpu(plan, slot) && NeedsOnHost(step, i) ? 1 : 0));
    }
    for (const Slot slot : step.outputs) rounds[slot] = round;
    order.emplace_back(round, at);
  }
  reorder(plan.steps.size());
}

// A value that is ready when the run last had to wait is read back then, not by a wait of its own.
void GatherWaits(const Plan& plan, std::vector<std::pair<size_t, Step>>& transfers) {
  std::vector<size_t> ready_at(plan.num_slots);
  for (size_t at = 0; at < plan.steps.size(); ++at) {
    for (const Slot slot : plan.steps[at].outputs) ready_at[slot] = at + 1;
  }
  const bool has_branches = HasBranches(plan);
  Step* wait = nullptr;
  size_t waits_at = 0;
  for (auto& [at, transfer] : transfers) {
    // Most runs skip the set-up.
    if (transfer.kind != StepKind::kToHost || at < plan.setup.num_steps) continue;
    bool waits = false;
    std::erase_if(transfer.inputs, [&](Slot slot) {
      if (!IsOnGpu(plan, slot)) return false;
      if (wait == nullptr || ready_at[slot] > waits_at) {
        waits = true;
        return false;
      }
      if (std::ranges::count(wait->inputs, slot) == 0) wait->inputs.push_back(slot);
      // That wait may be on a branch that is not taken.
      return !has_branches;
    });
    if (!waits) continue;
    wait = &transfer;
    waits_at = at;
  }
  std::erase_if(transfers, [](const auto& each) { return each.second.inputs.empty(); });
}

}  // namespace

void AddTransfers(Plan& plan, bool results_are_read) {
  if (plan.policy == DevicePolicy::kGpu) PostponeWaits(plan);
  const bool has_branches = HasBranches(plan);
  std::vector<std::pair<size_t, Step>> added;
  const auto add = [&](size_t at, StepKind kind, const Step& user, std::vector<Slot> values) {
    if (values.empty()) return;
    Step& transfer = added.emplace_back(at, Step()).second;
    transfer.kind = kind;
    transfer.bound = user.bound;
    transfer.name = user.name;
    transfer.inputs = std::move(values);
    if (!has_branches) return;
    // It is dead whenever its user is.
    transfer.guards = user.guards;
    std::ranges::copy_if(user.inputs, std::back_inserter(transfer.guards),
                         [](Slot slot) { return !IsConstant(slot); });
  };
  for (size_t at = 0; at < plan.steps.size(); ++at) {
    const Step& step = plan.steps[at];
    std::vector<Slot> to_host;
    std::vector<Slot> to_gpu;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Location location = LocationOf(plan, step.inputs[i]);
      if (NeedsOnHost(step, i)) {
        if (location != Location::kHost) to_host.push_back(step.inputs[i]);
      } else if (step.site == Site::kGpu && location != Location::kGpu) {
        to_gpu.push_back(step.inputs[i]);
      }
    }
    add(at, StepKind::kToHost, step, std::move(to_host));
    add(at, StepKind::kToGpu, step, std::move(to_gpu));
  }
  if (results_are_read && !plan.results.empty()) {
    Step reader;
    reader.bound = BindOp("Identity", {DType::kBool});
    reader.name = plan.result_names[0];
    add(plan.steps.size(), StepKind::kToHost, reader, plan.results);
  }
  GatherWaits(plan, added);
  plan.InsertSteps(std::move(added));
}

}  // namespace tensorloom
