// Decides where each step runs, and adds the transfers that follow from that.
#include <algorithm>

#include "runtime/gpu/placement.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

const GpuKernel* GpuKernelOf(const Step& step) {
  return step.kind == StepKind::kKernel ? FindGpuKernel(*step.bound) : nullptr;
}

// By step: whether the CPU will read its integer results, as it does those that spell a shape.
std::vector<bool> FindStepsWantedOnHost(const Plan& plan) {
  std::vector<bool> steps(plan.steps.size());
  std::vector<bool> is_wanted(plan.num_slots);
  for (size_t at = plan.steps.size(); at-- > 0;) {
    const Step& step = plan.steps[at];
    if (step.kind == StepKind::kLoopEnd) continue;
    steps[at] = std::ranges::any_of(step.outputs, [&](Slot slot) { return is_wanted[slot]; });
    const GpuKernel* kernel = GpuKernelOf(step);
    if (kernel != nullptr && kernel->kind == GpuKernel::Kind::kMeasures) continue;
    const DTypes& types = step.bound->input_types();
    for (size_t i = 0; i < std::min(step.inputs.size(), types.size()); ++i) {
      if (IsConstant(step.inputs[i]) || !(IsIndex(types[i]) || types[i] == DType::kBool)) continue;
      if (steps[at] || kernel == nullptr || ReadsOnHost(*step.bound, *kernel, i)) {
        is_wanted[step.inputs[i]] = true;
      }
    }
  }
  return steps;
}

class Placer {
 public:
  Placer(Plan& plan, const Facts& facts) : plan_(plan), facts_(facts) {}

  void Run(std::span<const Location> arguments) {
    plan_.locations.assign(plan_.num_slots, Location::kUnknown);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (plan_.argument_types[i] == DType::kResource) continue;
      plan_.locations[plan_.arguments[i]] = arguments[i];
    }
    const std::vector<bool> is_wanted_on_host = FindStepsWantedOnHost(plan_);
    std::vector<bool> is_from_constants(plan_.num_slots);
    const auto is_constant = [&](Slot slot) { return IsConstant(slot) || is_from_constants[slot]; };
    for (size_t at = 0; at < plan_.steps.size(); ++at) {
      Step& step = plan_.steps[at];
      if (step.kind == StepKind::kLoopEnd) continue;
      // Like the small constants that Simplify folds, so that the CPU never waits for one.
      const bool gives_constants = at < plan_.setup.num_steps && !step.inputs.empty() &&
                                   std::ranges::all_of(step.inputs, is_constant);
      step.site = SiteOf(step, gives_constants || is_wanted_on_host[at]);
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        is_from_constants[step.outputs[i]] = gives_constants;
        plan_.locations[step.outputs[i]] = OutputLocation(step, static_cast<int>(i));
      }
    }
  }

 private:
  Site SiteOf(const Step& step, bool is_wanted_on_host) const {
    if (step.kind != StepKind::kKernel) return Site::kAnywhere;
    const GpuKernel* kernel = GpuKernelOf(step);
    if (kernel != nullptr && !kernel->dispatches()) return Site::kAnywhere;
    if (kernel == nullptr || plan_.policy == DevicePolicy::kCpu) return Site::kCpu;
    Site site = Site::kCpu;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (ReadsOnHost(*step.bound, *kernel, i)) continue;
      const Location location = LocationOf(plan_, step.inputs[i]);
      if (location == Location::kGpu) return Site::kGpu;
      if (location == Location::kUnknown) site = Site::kWithInputs;
    }
    if (plan_.policy != DevicePolicy::kGpu || is_wanted_on_host) return site;
    return kernel->kind == GpuKernel::Kind::kIndexes ? Site::kGpu : SiteByWorth(step, site);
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
    if (step.site == Site::kCpu) return bound.op().is_custom ? Location::kUnknown : Location::kHost;
    if (step.site == Site::kGpu) return Location::kGpu;
    if (step.kind == StepKind::kSwitch) return LocationOf(plan_, step.inputs[0]);
    if (step.kind != StepKind::kKernel || step.site != Site::kAnywhere) return Location::kUnknown;
    if (GpuKernelOf(step)->kind == GpuKernel::Kind::kMeasures) return Location::kHost;
    return LocationOf(plan_, step.inputs[index]);
  }

  Plan& plan_;
  const Facts& facts_;
};

bool NeedsOnHost(const Step& step, size_t input) {
  if (step.kind == StepKind::kSwitch) return input == 1;
  if (step.kind == StepKind::kControl) {
    const Attrs& attrs = step.bound->attrs();
    return input == 0 && (attrs.Has("then_branch") || attrs.Has("branches"));
  }
  if (step.kind != StepKind::kKernel) return false;
  return step.site == Site::kCpu || ReadsOnHost(*step.bound, *GpuKernelOf(step), input);
}

}  // namespace

Location LocationOf(const Plan& plan, Slot slot) {
  if (IsConstant(slot)) {
    return plan.constants[~slot].is_on_device() ? Location::kGpu : Location::kHost;
  }
  return slot < std::ssize(plan.locations) ? plan.locations[slot] : Location::kHost;
}

void Place(Plan& plan, const Facts& facts, std::span<const Location> arguments) {
  Placer(plan, facts).Run(arguments);
}

void AddTransfers(Plan& plan, bool results_are_read) {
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
  plan.InsertSteps(std::move(added));
}

}  // namespace tensorloom
