#include "runtime/passes/passes.h"

namespace tensorloom {
namespace {

constexpr int kNever = INT32_MAX;

struct Lifetime {
  // Step indices; -1 is before the first step.
  int defined = -1;
  int last_use = -1;
  bool feeds_one_iteration = false;
};

std::vector<Lifetime> FindLifetimes(const Plan& plan) {
  std::vector<Lifetime> lifetimes(plan.num_slots);
  // By step: the end of each loop that starts there, outermost last.
  std::vector<std::vector<int>> loops_starting(plan.steps.size());
  const int num_steps = static_cast<int>(plan.steps.size());
  for (int i = 0; i < num_steps; ++i) {
    const Step& step = plan.steps[i];
    for (const Slot slot : step.outputs) lifetimes[slot] = {i, -1, step.feeds_one_iteration};
    if (step.token != kNoSlot) lifetimes[step.token] = {i, -1, step.feeds_one_iteration};
    if (step.kind == StepKind::kLoopEnd) loops_starting[step.loop_start].push_back(i);
  }
  std::vector<int> open_loops;
  for (int i = 0; i < num_steps; ++i) {
    const Step& step = plan.steps[i];
    open_loops.insert(open_loops.end(), loops_starting[i].rbegin(), loops_starting[i].rend());
    if (step.kind == StepKind::kLoopEnd) {
      open_loops.pop_back();
      continue;
    }
    for (const std::vector<Slot>* slots : {&step.inputs, &step.guards}) {
      for (const Slot slot : *slots) {
        if (IsConstant(slot)) continue;
        Lifetime& lifetime = lifetimes[slot];
        // A value from outside a loop must last until the loop ends.
        const auto outer = std::find_if(open_loops.begin(), open_loops.end(), [&](int end) {
          return plan.steps[end].loop_start > lifetime.defined;
        });
        const bool extends = outer != open_loops.end() && !lifetime.feeds_one_iteration;
        lifetime.last_use = std::max(lifetime.last_use, extends ? *outer : i);
      }
    }
  }
  for (const Slot slot : plan.results) {
    if (!IsConstant(slot)) lifetimes[slot].last_use = kNever;
  }
  return lifetimes;
}

// Lists what the set-up hands over, and the variables that it depends on.
void CloseSetup(Plan& plan, std::vector<Lifetime>& lifetimes) {
  Plan::Setup& setup = plan.setup;
  const auto end = static_cast<int>(setup.num_steps);
  std::vector<bool> is_read(plan.num_slots);
  for (const Step& step : std::span(plan.steps).first(setup.num_steps)) {
    for (const Slot slot : step.inputs) {
      if (!IsConstant(slot)) is_read[slot] = true;
    }
  }
  for (const Step& step : std::span(plan.steps).first(setup.num_steps)) {
    for (const Slot slot : step.outputs) {
      if (lifetimes[slot].last_use >= end) setup.results.push_back(slot);
      if (!step.bound->op().effects.opens_variable()) continue;
      setup.handles.push_back({slot, is_read[slot]});
      lifetimes[slot].last_use = kNever;
    }
  }
}

}  // namespace

void PlanLifetimes(Plan& plan) {
  std::vector<Lifetime> lifetimes = FindLifetimes(plan);
  CloseSetup(plan, lifetimes);
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    Step& step = plan.steps[i];
    step.moves.assign(step.inputs.size(), false);
    if (step.kind == StepKind::kLoopEnd) continue;
    // Backwards, so that a slot given twice is moved the second time.
    for (size_t j = step.inputs.size(); j-- > 0;) {
      const Slot slot = step.inputs[j];
      if (IsConstant(slot) || lifetimes[slot].last_use != static_cast<int>(i)) continue;
      step.moves[j] = true;
      lifetimes[slot].last_use = kNever;
    }
  }
  for (Slot slot = 0; slot < plan.num_slots; ++slot) {
    const Lifetime& lifetime = lifetimes[slot];
    const int last = lifetime.last_use >= 0 ? lifetime.last_use : lifetime.defined;
    if (last >= 0 && last != kNever) plan.steps[last].releases.push_back(slot);
  }
}

}  // namespace tensorloom
