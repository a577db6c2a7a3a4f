#include "runtime/passes/step_uses.h"

#include <algorithm>

#include "graph/function_library.h"
#include "graph/graph.h"
#include "runtime/gpu/placement.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// The bits that say what becomes of a value.
constexpr uint8_t kSpellsShape = 1;
constexpr uint8_t kRead = 2;
constexpr uint8_t kFetched = 4;
constexpr uint8_t kForFloats = 8;
constexpr uint8_t kPicks = 16;

bool HasFloats(const DTypes& types) {
  return std::ranges::any_of(
      types, [](DType type) { return type == DType::kFloat32 || type == DType::kFloat16; });
}

// Whether it is a loop that would wait in each iteration, if its floats were on the GPU.
bool IsSteeredByFloats(const BoundOp& op, FunctionLibrary& library) {
  if (op.op().control == nullptr || !op.attrs().Has("cond")) return false;
  const Graph& condition = *library.Instantiate(op.attrs().GetFunction("cond")).body;
  for (int id = 0; id < condition.num_operations(); ++id) {
    if (HasFloats(condition.operation(id)->bound()->input_types())) return true;
  }
  return false;
}

class UseFinder {
 public:
  UseFinder(const Plan& plan, const Facts& facts, const PlanRole& role)
      : plan_(plan),
        facts_(facts),
        role_(role),
        steps_(plan.steps.size()),
        is_bound_for_gpu_(plan.steps.size()),
        values_(plan.num_slots) {}

  std::vector<StepUse> Run() {
    FindStepsBoundForGpu();
    const auto is_steered = [&](const Step& step) { return IsSteeredLoop(step); };
    const bool steers =
        role_.caller != nullptr && (IsSteeredByFloats(*role_.caller, role_.library) ||
                                    std::ranges::any_of(plan_.steps, is_steered));
    const uint8_t of_results = role_.results_are_read ? kSpellsShape : steers ? kRead : kFetched;
    for (const Slot slot : plan_.results) Mark(slot, of_results);
    // A first-generation loop passes values back to earlier steps.
    for (int rounds = HasBranches(plan_) ? 3 : 1; rounds > 0; --rounds) {
      for (size_t at = plan_.steps.size(); at-- > 0;) Visit(at);
    }
    return std::move(steps_);
  }

 private:
  bool IsSteeredLoop(const Step& step) const {
    return step.kind == StepKind::kControl && IsSteeredByFloats(*step.bound, role_.library);
  }

  void Mark(Slot slot, uint8_t uses) {
    if (!IsConstant(slot)) values_[slot] |= uses;
  }

  bool IsLarge(Slot slot) const {
    const Shape shape = facts_.ShapeOf(slot);
    return shape.is_known() && ApproximateSize(shape) > kFewElements;
  }

  // Products, arithmetic on a float32 feed, and all that follows those, whatever becomes of them.
  void FindStepsBoundForGpu() {
    std::vector<bool> is_there(plan_.num_slots);
    std::vector<bool> is_fed(plan_.num_slots);
    for (size_t i = 0; i < plan_.arguments.size() && role_.caller == nullptr; ++i) {
      is_fed[plan_.arguments[i]] = plan_.argument_types[i] == DType::kFloat32;
    }
    for (size_t at = 0; at < plan_.steps.size(); ++at) {
      const Step& step = plan_.steps[at];
      const GpuKernel* kernel = GpuKernelOf(step);
      if (kernel == nullptr || kernel->kind == GpuKernel::Kind::kMeasures) continue;
      bool follows = kernel->multiplies;
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        const Slot slot = step.inputs[i];
        if (IsConstant(slot) || AlwaysReadsOnHost(step, i)) continue;
        follows |= is_there[slot] || (is_fed[slot] && kernel->kind == GpuKernel::Kind::kComputes);
      }
      is_bound_for_gpu_[at] = follows;
      for (const Slot slot : step.outputs) is_there[slot] = follows;
    }
  }

  void Visit(size_t at) {
    const Step& step = plan_.steps[at];
    const GpuKernel* kernel = GpuKernelOf(step);
    const auto is = [&](GpuKernel::Kind kind) { return kernel != nullptr && kernel->kind == kind; };
    if (step.kind == StepKind::kLoopEnd || is(GpuKernel::Kind::kMeasures)) return;
    uint8_t uses = 0;
    for (const Slot slot : step.outputs) uses |= values_[slot];
    const auto is_large = [&](Slot slot) { return IsLarge(slot); };
    const bool gives_many = std::ranges::any_of(step.outputs, is_large);
    // A gather's work is its result, however large its table.
    const bool is_light =
        !is_bound_for_gpu_[at] && !gives_many &&
        (is(GpuKernel::Kind::kIndexes) || std::ranges::none_of(step.inputs, is_large));
    const bool is_for_floats =
        HasFloats(step.bound->output_types()) || (uses & (kForFloats | kFetched)) == kForFloats;
    StepUse& use = steps_[at];
    use.spells_shape = (uses & kSpellsShape) != 0;
    use.gives_indices = (uses & (kPicks | kFetched)) == kPicks;
    use.is_light_and_read = is_light && (use.spells_shape || (uses & (kRead | kFetched)) == kRead);
    use.is_bulk_for_floats = gives_many && is_for_floats;

    const bool is_read =
        step.kind == StepKind::kControl ? IsSteeredLoop(step) : use.is_light_and_read;
    const DTypes& types = step.bound->input_types();
    for (size_t i = 0; i < std::min(step.inputs.size(), types.size()); ++i) {
      if (!IsFixedWidth(types[i])) continue;
      const bool is_whole = IsIndex(types[i]) || types[i] == DType::kBool;
      const bool is_on_host = AlwaysReadsOnHost(step, i);
      const Slot slot = step.inputs[i];
      if (is_whole && (use.spells_shape || kernel == nullptr || is_on_host))
        Mark(slot, kSpellsShape);
      if (kernel != nullptr && kernel->checks_indices && IsIndex(types[i])) Mark(slot, kPicks);
      if (use.gives_indices && is_whole) Mark(slot, kPicks);
      if (is_read || is_on_host) Mark(slot, kRead);
      if (kernel == nullptr || is_on_host) continue;
      if (kernel->passes_on() && !step.is_loop_edge) Mark(slot, uses & kFetched);
      if (is_for_floats) Mark(slot, kForFloats);
    }
  }

  const Plan& plan_;
  const Facts& facts_;
  const PlanRole& role_;
  std::vector<StepUse> steps_;
  std::vector<bool> is_bound_for_gpu_;
  // By slot.
  std::vector<uint8_t> values_;
};

}  // namespace

const GpuKernel* GpuKernelOf(const Step& step) {
  return step.kind == StepKind::kKernel ? FindGpuKernel(*step.bound) : nullptr;
}

bool AlwaysReadsOnHost(const Step& step, size_t input) {
  if (step.kind == StepKind::kSwitch) return input == 1;
  if (step.kind == StepKind::kControl) {
    const Attrs& attrs = step.bound->attrs();
    return input == 0 && (attrs.Has("then_branch") || attrs.Has("branches"));
  }
  if (step.kind != StepKind::kKernel) return false;
  const GpuKernel* kernel = GpuKernelOf(step);
  return kernel == nullptr || ReadsOnHost(*step.bound, *kernel, input);
}

std::vector<StepUse> FindStepUses(const Plan& plan, const Facts& facts, const PlanRole& role) {
  if (plan.policy != DevicePolicy::kGpu) return std::vector<StepUse>(plan.steps.size());
  return UseFinder(plan, facts, role).Run();
}

}  // namespace tensorloom
