// Decides where each step runs.
#include <algorithm>

#include "runtime/gpu/placement.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"
#include "runtime/passes/step_uses.h"

namespace tensorloom {
namespace {

bool Holds(const GpuKernel& kernel) { return kernel.kind == GpuKernel::Kind::kHolds; }

// Only such a division of integers has a shader. Detectors turn positions into rows and columns so.
void MarkPositiveDivisors(Plan& plan) {
  for (Step& step : plan.steps) {
    if (!(Is(step, "FloorDiv") || Is(step, "FloorMod")) || !IsConstant(step.inputs[1])) continue;
    const Tensor& divisor = plan.constants[~step.inputs[1]];
    if (!IsIndex(divisor.dtype()) || divisor.is_on_device() ||
        std::ranges::any_of(divisor.ToInts(), [](int64_t each) { return each <= 0; })) {
      continue;
    }
    step.bound = BindOp(step.bound->op().name(), step.bound->input_types(),
                        {{"_has_positive_divisor", true}});
  }
}

class Placer {
 public:
  Placer(Plan& plan, const Facts& facts) : plan_(plan), facts_(facts) {}

  void Run(std::span<const Location> arguments, const PlanRole& role) {
    plan_.locations.assign(plan_.num_slots, Location::kUnknown);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (plan_.argument_types[i] == DType::kResource) continue;
      plan_.locations[plan_.arguments[i]] = arguments[i];
    }
    const std::vector<StepUse> uses = FindStepUses(plan_, facts_, role);
    std::vector<bool> is_from_constants(plan_.num_slots);
    const auto is_constant = [&](Slot slot) { return IsConstant(slot) || is_from_constants[slot]; };
    for (size_t at = 0; at < plan_.steps.size(); ++at) {
      Step& step = plan_.steps[at];
      if (step.kind == StepKind::kLoopEnd) continue;
      // Like the small constants that Simplify folds, so that the CPU never waits for one.
      const bool gives_constants = at < plan_.setup.num_steps && !step.inputs.empty() &&
                                   std::ranges::all_of(step.inputs, is_constant);
      step.site = SiteOf(step, uses[at], gives_constants);
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        is_from_constants[step.outputs[i]] = gives_constants;
        plan_.locations[step.outputs[i]] = OutputLocation(step, static_cast<int>(i));
      }
    }
  }

 private:
  Site SiteOf(const Step& step, const StepUse& use, bool gives_constants) const {
    if (step.kind != StepKind::kKernel) return Site::kAnywhere;
    const GpuKernel* kernel = GpuKernelOf(step);
    if (kernel == nullptr) return Site::kCpu;
    if (plan_.policy == DevicePolicy::kCpu && (kernel->dispatches() || Holds(*kernel)))
      return Site::kCpu;
    if (!kernel->dispatches()) return Site::kAnywhere;
    Site site = Site::kCpu;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (ReadsOnHost(*step.bound, *kernel, i)) continue;
      const Location location = LocationOf(plan_, step.inputs[i]);
      if (location == Location::kGpu) return Site::kGpu;
      if (location == Location::kUnknown) site = Site::kWithInputs;
    }
    if (plan_.policy != DevicePolicy::kGpu || gives_constants || use.spells_shape ||
        use.gives_indices)
      return site;
    if (kernel->kind == GpuKernel::Kind::kIndexes) return use.is_light_and_read ? site : Site::kGpu;
    const Site worthy = use.is_bulk_for_floats ? Site::kGpu : SiteByWorth(step, site);
    return use.is_light_and_read && worthy != site ? Site::kGpuIfLarge : worthy;
  }

  // Arrays of float32 and float16 are worth uploading.
  Site SiteByWorth(const Step& step, Site otherwise) const {
    bool has_floats = false;
    bool has_arrays = false;
    bool has_handles = false;
    bool lacks_ranks = false;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const DType dtype = step.bound->input_types()[i];
      const int rank = facts_.ShapeOf(step.inputs[i]).rank();
      has_floats |= dtype == DType::kFloat32 || dtype == DType::kFloat16;
      has_arrays |= rank > 0;
      has_handles |= dtype == DType::kResource;
      lacks_ranks |= rank < 0;
    }
    if (has_floats && has_arrays) return Site::kGpu;
    return has_handles || (has_floats && lacks_ranks) ? Site::kGpuIfWorthIt : otherwise;
  }

  Location OutputLocation(const Step& step, int index) const {
    const BoundOp& bound = *step.bound;
    const DType dtype = bound.output_types()[index];
    // A handle stands for its variable's value.
    if (dtype == DType::kResource || bound.is_ref_output(index)) return Location::kUnknown;
    if (!IsFixedWidth(dtype)) return Location::kHost;
    const GpuKernel* kernel = GpuKernelOf(step);
    if (kernel != nullptr && Holds(*kernel)) return Location::kUnknown;
    if (step.site == Site::kCpu) return bound.op().is_custom ? Location::kUnknown : Location::kHost;
    if (step.site == Site::kGpu) return Location::kGpu;
    if (step.kind == StepKind::kSwitch) return LocationOf(plan_, step.inputs[0]);
    if (step.kind != StepKind::kKernel || step.site != Site::kAnywhere) return Location::kUnknown;
    if (kernel->kind == GpuKernel::Kind::kMeasures) return Location::kHost;
    return LocationOf(plan_, step.inputs[index]);
  }

  Plan& plan_;
  const Facts& facts_;
};

}  // namespace

Location LocationOf(const Plan& plan, Slot slot) {
  if (IsConstant(slot)) {
    return plan.constants[~slot].is_on_device() ? Location::kGpu : Location::kHost;
  }
  return slot < std::ssize(plan.locations) ? plan.locations[slot] : Location::kHost;
}

void Place(Plan& plan, const Facts& facts, std::span<const Location> arguments,
           const PlanRole& role) {
  if (plan.policy == DevicePolicy::kGpu) MarkPositiveDivisors(plan);
  Placer(plan, facts).Run(arguments, role);
}

}  // namespace tensorloom
