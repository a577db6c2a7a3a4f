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

std::string_view NameOfWork(const Step& step) {
  if (step.kind == StepKind::kPrepare) return "prepare";
  if (step.kind == StepKind::kToHost) return "to_host";
  return step.kind == StepKind::kToGpu ? "to_gpu" : step.bound->op().name();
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
  setup.num_steps = setup.num_steps < steps.size() ? new_index[setup.num_steps] : kept;
  steps.resize(kept);
}

void Plan::InsertSteps(std::vector<std::pair<size_t, Step>> added) {
  if (added.empty()) return;
  std::vector<Step> all;
  all.reserve(steps.size() + added.size());
  // Of the steps put before each, if any.
  std::vector<int> new_index(steps.size() + 1);
  auto next = added.begin();
  for (size_t i = 0; i < steps.size(); ++i) {
    new_index[i] = static_cast<int>(all.size());
    for (; next != added.end() && next->first == i; ++next) all.push_back(std::move(next->second));
    steps[i].loop_start = new_index[steps[i].loop_start];
    all.push_back(std::move(steps[i]));
  }
  new_index.back() = static_cast<int>(all.size());
  for (; next != added.end(); ++next) all.push_back(std::move(next->second));
  setup.num_steps = new_index[setup.num_steps];
  steps = std::move(all);
}

void Plan::AddToSetup(std::vector<Step> added) {
  for (Step& step : steps) {
    if (step.kind == StepKind::kLoopEnd) step.loop_start += static_cast<int>(added.size());
  }
  steps.insert(steps.begin() + static_cast<ptrdiff_t>(setup.num_steps),
               std::make_move_iterator(added.begin()), std::make_move_iterator(added.end()));
  setup.num_steps += added.size();
}

void AppendTo(std::string& out, const Plan& plan) {
  out += StrCat("take ", Describe(plan.arguments), "\n");
  for (const Step& step : plan.steps) {
    if (step.kind == StepKind::kLoopEnd) {
      out += StrCat("repeat from step ", step.loop_start, " while ", Describe(step.inputs), "\n");
    } else {
      out += StrCat(Describe(step.outputs), " = ", NameOfWork(step), "(", Describe(step.inputs),
                    ")  # ", step.name, "\n");
    }
  }
  out += StrCat("return ", Describe(plan.results), "\n");
}

}  // namespace tensorloom
