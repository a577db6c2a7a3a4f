// Products compute half types in float32. Spelt out as casts, the weight's is made only once.
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

bool MultipliesHalves(const Step& step) {
  if (!IsPure(step) || step.inputs.size() != 2 || step.outputs.size() != 1) return false;
  const DType dtype = step.bound->output_types()[0];
  return IsHalf(dtype) && step.bound->input_types() == DTypes(2, dtype) &&
         (IsAnyMatMul(step) || IsAnyConvolution(step) || Is(step, "Einsum"));
}

Step CastOf(const Step& product, Slot input, DType from, Slot output, DType to) {
  Step cast;
  cast.bound = BindOp("Cast", {from}, {{"DstT", to}});
  cast.name = product.name;
  cast.inputs = {input};
  cast.outputs = {output};
  return cast;
}

}  // namespace

void WidenWeights(Plan& plan) {
  const PlanIndex index(plan);
  std::vector<Step> in_setup;
  std::vector<std::pair<size_t, Step>> added;
  for (size_t at = plan.setup.num_steps; at < plan.steps.size(); ++at) {
    Step& step = plan.steps[at];
    if (!MultipliesHalves(step) || !index.IsSteady(step.inputs[1])) continue;
    const DType half = step.bound->output_types()[0];
    // A shader widens as it loads, and so reads half as much.
    if (plan.policy == DevicePolicy::kGpu && FindGpuKernel(*step.bound) != nullptr) continue;
    Attrs attrs = step.bound->attrs();
    for (const auto& [name, value] : step.bound->attrs()) {
      if (value == AttrValue(half)) attrs.Set(name, DType::kFloat32);
    }
    Step wide = step;
    wide.bound = BindOp(step.bound->op().name(), DTypes(2, DType::kFloat32), attrs);
    wide.inputs = {plan.NewSlot(), plan.NewSlot()};
    wide.outputs = {plan.NewSlot()};
    added.emplace_back(at, CastOf(step, step.inputs[0], half, wide.inputs[0], DType::kFloat32));
    in_setup.push_back(CastOf(step, step.inputs[1], half, wide.inputs[1], DType::kFloat32));
    step = CastOf(step, wide.outputs[0], DType::kFloat32, step.outputs[0], half);
    added.emplace_back(at, std::move(wide));
  }
  plan.InsertSteps(std::move(added));
  plan.AddToSetup(std::move(in_setup));
}

}  // namespace tensorloom
