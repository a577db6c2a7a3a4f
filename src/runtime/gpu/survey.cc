#include "runtime/gpu/survey.h"

#include "runtime/passes/plan_index.h"
#include "runtime/planner.h"

namespace tensorloom {
namespace {

// Functions past these are left out, as recursion has no end.
constexpr int kMaxDepth = 8;
constexpr size_t kMaxNumbers = size_t{1} << 21;

// A plan keeps the slots of its draft, whose steps, unlike fusions, all have shape functions.
struct Subject {
  const Plan& draft;
  const Plan& plan;
  const Facts facts;
  int depth;

  TensorInfo InfoOf(const Plan& owner, Slot slot) const {
    if (!IsConstant(slot)) return slot < draft.num_slots ? facts[slot] : TensorInfo();
    const Tensor& value = owner.constants[~slot];
    return {.dtype = value.dtype(), .shape = value.shape(), .handle = {}, .value = value};
  }
};

class Surveyor {
 public:
  explicit Surveyor(Planner& planner) : planner_(planner) {}

  void Add(const Plan& draft, const Plan& plan, std::span<const TensorInfo> arguments, int depth) {
    const Subject subject{draft, plan, Facts(draft, Trust::kDeclared, arguments), depth};
    AddValues(subject, plan, plan.arguments);
    AddValues(subject, plan, plan.results);
    AddNumber(plan.setup.num_steps);
    AddNumber(draft.steps.size());
    for (const Step& step : draft.steps) AddStep(subject, draft, step);
    AddNumber(plan.steps.size());
    for (const Step& step : plan.steps) {
      AddStep(subject, plan, step);
      AddNumber(static_cast<int>(step.kind));
      AddNumber(static_cast<int>(Measures(step) ? Site::kCpu : step.site));
      AddNumber(step.loop_start);
      if (step.kind == StepKind::kControl) AddCallees(subject, step);
    }
  }

  std::vector<double> numbers;

 private:
  void AddNumber(double number) { numbers.push_back(number); }

  void AddText(std::string_view text) {
    AddNumber(text.size());
    for (const char letter : text) AddNumber(letter);
  }

  void AddValues(const Subject& subject, const Plan& owner, const std::vector<Slot>& slots) {
    AddNumber(slots.size());
    for (const Slot slot : slots) {
      const TensorInfo info = subject.InfoOf(owner, slot);
      const bool is_handle = info.dtype == DType::kResource;
      const Shape& shape = is_handle ? info.handle.shape : info.shape;
      AddNumber(slot);
      AddNumber(static_cast<int>(is_handle ? info.handle.dtype : info.dtype));
      AddNumber(shape.rank());
      for (const int64_t size : shape.dims()) AddNumber(static_cast<double>(size));
    }
  }

  void AddStep(const Subject& subject, const Plan& owner, const Step& step) {
    AddText(step.bound ? step.bound->op().name() : std::string_view());
    AddText(Is(step, "Einsum") ? step.bound->attrs().GetStringOr("equation", "") : "");
    // It may be folded away before what it measures has run.
    AddValues(subject, owner, Measures(step) ? std::vector<Slot>() : step.inputs);
    AddValues(subject, owner, step.outputs);
  }

  void AddCallees(const Subject& caller, const Step& step) {
    for (const auto& [name, value] : step.bound->attrs()) {
      if (name.starts_with('_')) continue;
      for (const FunctionAttr& function : value.items().functions) {
        AddText(name);
        const bool fits = caller.depth < kMaxDepth && numbers.size() < kMaxNumbers;
        AddNumber(fits ? 1 : 0);
        if (fits) AddCallee(caller, step, function);
      }
    }
    AddText("");
  }

  void AddCallee(const Subject& caller, const Step& step, const FunctionAttr& function) {
    const Function& callee = planner_.graph().library()->Instantiate(function);
    StatefulOps unused;
    const Plan draft = Lower(
        *callee.body, PartToRun(*step.bound, callee, IsCondition(*step.bound, function)), unused);
    // A conditional's first input is its own. A call that does not fit fails when it is made.
    std::vector<TensorInfo> arguments;
    for (size_t i = step.inputs.size() - draft.arguments.size(); i < step.inputs.size(); ++i) {
      arguments.push_back(caller.InfoOf(caller.plan, step.inputs[i]));
    }
    if (!std::ranges::equal(arguments, draft.argument_types, {}, &TensorInfo::dtype)) {
      arguments.clear();
    }
    Add(draft, planner_.PlanFunction(*step.bound, function, DevicePolicy::kGpu), arguments,
        caller.depth + 1);
  }

  Planner& planner_;
};

}  // namespace

std::vector<double> SurveyForGpu(const Callable& callable, const std::vector<Tensor>& feeds) {
  callable.CheckFeeds(feeds);
  std::vector<TensorInfo> arguments(feeds.size());
  for (size_t i = 0; i < feeds.size(); ++i) {
    arguments[i].dtype = feeds[i].dtype();
    arguments[i].shape = feeds[i].shape();
  }
  Planner& planner = callable.planner();
  Surveyor surveyor(planner);
  surveyor.Add(callable.draft(),
               planner.PlanSpecialized(callable.draft(), DevicePolicy::kGpu, feeds), arguments, 0);
  return std::move(surveyor.numbers);
}

}  // namespace tensorloom
