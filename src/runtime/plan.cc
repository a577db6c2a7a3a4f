#include "runtime/plan.h"

namespace tensorloom {
namespace {

std::string Describe(const std::vector<Slot>& slots) {
  std::vector<std::string> names;
  names.reserve(slots.size());
  for (const Slot slot : slots) {
    names.push_back(IsConstant(slot) ? StrCat("const", ~slot) : StrCat("%", slot));
  }
  return StrJoin(names, ", ");
}

}  // namespace

void Plan::RemoveSteps(const std::vector<bool>& removed) {
  std::vector<int> new_index(steps.size());
  size_t kept = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    new_index[i] = static_cast<int>(kept);
    if (removed[i]) continue;
    steps[i].loop_start = new_index[steps[i].loop_start];
    if (kept != i) steps[kept] = std::move(steps[i]);
    ++kept;
  }
  steps.resize(kept);
}

void AppendTo(std::string& out, const Plan& plan) {
  out += StrCat("take ", Describe(plan.arguments), "\n");
  for (const Step& step : plan.steps) {
    if (step.kind == StepKind::kLoopEnd) {
      out += StrCat("repeat from step ", step.loop_start, " while ", Describe(step.inputs), "\n");
    } else {
      out += StrCat(Describe(step.outputs), " = ", step.bound->op().name(), "(",
                    Describe(step.inputs), ")  # ", step.name, "\n");
    }
  }
  out += StrCat("return ", Describe(plan.results), "\n");
}

}  // namespace tensorloom
