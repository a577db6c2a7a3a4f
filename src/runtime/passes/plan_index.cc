#include "runtime/passes/plan_index.h"

#include <algorithm>
#include <cmath>

#include "framework/kernel_context.h"
#include "graph/inference.h"

namespace tensorloom {
namespace {

bool MayWriteInPlace(const Step& step) {
  if (step.kind == StepKind::kControl || step.kind == StepKind::kLoopEnd) return true;
  const Effects& effects = step.bound->op().effects;
  return effects.patches_input || (effects.writes() && effects.state != StateKind::kNone);
}

bool IsChannelsLast(const Step& step) {
  return step.bound->attrs().GetStringOr("data_format", "NHWC").ends_with('C');
}

bool Forwards(const Step& step) {
  return step.kind == StepKind::kSwitch ||
         (step.bound->op().kernel == ForwardKernel && !step.bound->op().shape_runs_before_kernel);
}

std::vector<TensorInfo> InferStep(const Step& step, std::span<const TensorInfo* const> inputs,
                                  Trust trust) {
  const BoundOp& bound = *step.bound;
  std::vector<TensorInfo> outputs = UnknownOutputs(bound);
  if (Forwards(step)) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = *inputs[step.kind == StepKind::kSwitch ? 0 : i];
    }
    return outputs;
  }
  const bool is_checked = bound.op().shape_runs_before_kernel || Is(step, "Cast") ||
                          Measures(step) || (step.assumed_shape && Is(step, "ReadVariableOp"));
  if (step.kind == StepKind::kMerge || bound.op().is_custom ||
      (trust == Trust::kChecked && !is_checked)) {
    return outputs;
  }
  try {
    outputs = InferOutputs(bound, inputs);
  } catch (const Error&) {
    // The step fails again if it is reached.
  }
  // A plan reads a reference variable as it does a resource.
  if (!outputs.empty() && bound.is_ref_output(0)) outputs[0].handle.shape = outputs[0].shape;
  return outputs;
}

}  // namespace

// Fusions and unknown ops have no signature.
bool IsPure(const Step& step) {
  return step.kind == StepKind::kKernel && !step.is_loop_edge && step.guards.empty() &&
         step.token == kNoSlot && !step.bound->op().encoded_def().empty() &&
         !step.bound->op().signature().is_stateful &&
         step.bound->op().effects.access == Access::kNone;
}

bool Is(const Step& step, std::string_view op) {
  return step.bound && step.bound->op().name() == op;
}

bool IsFloatStep(const Step& step) {
  const auto are_floats = [](const DTypes& types) {
    return std::ranges::all_of(types, [](DType type) { return type == DType::kFloat32; });
  };
  return IsPure(step) && are_floats(step.bound->input_types()) &&
         are_floats(step.bound->output_types());
}

bool IsView(const Step& step) { return step.bound->op().kernel == ReshapeKernel; }

bool Measures(const Step& step) { return step.bound && step.bound->op().effects.only_measures; }

bool IsAddition(const Step& step) {
  return Is(step, "AddV2") || Is(step, "Add") || (Is(step, "BiasAdd") && IsChannelsLast(step));
}

bool IsAnyMatMul(const Step& step) {
  return Is(step, "MatMul") || step.bound->op().name().starts_with("BatchMatMul");
}

bool IsAnyConvolution(const Step& step) {
  return Is(step, "Conv2D") || Is(step, "Conv3D") || Is(step, "DepthwiseConv2dNative");
}

bool IsMatMul(const Step& step) { return IsFloatStep(step) && IsAnyMatMul(step); }

bool IsConvolution(const Step& step) {
  return IsAnyConvolution(step) && IsFloatStep(step) && IsChannelsLast(step);
}

bool HasBranches(const Plan& plan) {
  return std::ranges::any_of(plan.steps,
                             [](const Step& step) { return step.kind == StepKind::kSwitch; });
}

double ApproximateSize(const Shape& shape) {
  double count = 1;
  for (const int64_t size : shape.dims()) count *= static_cast<double>(size);
  return count;
}

Ref<BoundOp> BindOp(std::string_view op, const DTypes& input_types, const Attrs& attrs) {
  return BoundOp::Bind(OpRegistry::Global().Get(op), attrs, input_types,
                       {.allow_unknown_attrs = true});
}

void MakeIdentity(Step& step, Slot input) {
  step.bound = BindOp("Identity", {step.bound->output_types()[0]});
  step.inputs = {input};
  step.outputs.resize(1);
}

Facts::Facts(const Plan& plan, Trust trust, std::span<const TensorInfo> arguments)
    : plan_(plan), slots_(plan.num_slots) {
  for (size_t i = 0; i < plan.arguments.size(); ++i) {
    TensorInfo& argument = slots_[plan.arguments[i]];
    argument.dtype = plan.argument_types[i];
    if (i < plan.argument_shapes.size()) argument.shape = plan.argument_shapes[i];
    if (i < arguments.size()) argument = arguments[i];
  }
  std::vector<TensorInfo> constants;
  std::vector<const TensorInfo*> inputs;
  for (const Step& step : plan.steps) {
    if (step.kind == StepKind::kLoopEnd) continue;
    constants.resize(std::max(constants.size(), step.inputs.size()));
    inputs.clear();
    for (const Slot slot : step.inputs) {
      if (IsConstant(slot)) {
        const Tensor& value = plan.constants[~slot];
        constants[inputs.size()] = {
            .dtype = value.dtype(), .shape = value.shape(), .handle = {}, .value = value};
      }
      inputs.push_back(IsConstant(slot) ? &constants[inputs.size()] : &slots_[slot]);
    }
    TensorInfo variable;
    if (step.assumed_shape) {
      variable = *inputs[0];
      variable.handle.shape = *step.assumed_shape;
      inputs[0] = &variable;
    }
    std::vector<TensorInfo> outputs = InferStep(step, inputs, trust);
    for (size_t i = 0; i < outputs.size(); ++i) slots_[step.outputs[i]] = std::move(outputs[i]);
  }
}

Shape Facts::ShapeOf(Slot slot) const {
  if (IsConstant(slot)) return plan_.constants[~slot].shape();
  return static_cast<size_t>(slot) < slots_.size() ? slots_[slot].shape : Shape::Unknown();
}

PlanIndex::PlanIndex(Plan& plan) : plan_(plan), values_(plan.num_slots) {
  const auto use = [&](const std::vector<Slot>& slots, int consumer) {
    for (const Slot slot : slots) {
      if (IsConstant(slot)) continue;
      values_[slot].consumer = consumer;
      ++values_[slot].uses;
    }
  };
  int writes = 0;
  for (const Step& step : plan.steps) {
    const int position = static_cast<int>(PositionOf(step));
    use(step.inputs, position);
    for (const Slot slot : step.outputs) values_[slot].producer = position;
    writes_before_.push_back(writes);
    writes += MayWriteInPlace(step) ? 1 : 0;
  }
  use(plan.results, -1);
}

Step* PlanIndex::Producer(Slot slot) const {
  if (IsConstant(slot) || values_[slot].producer < 0) return nullptr;
  Step& step = plan_.steps[values_[slot].producer];
  return IsPure(step) ? &step : nullptr;
}

Step* PlanIndex::SoleConsumer(Slot slot) const {
  const auto [producer, consumer, uses] = values_[slot];
  if (uses != 1 || producer < 0 || consumer < 0) return nullptr;
  Step& step = plan_.steps[consumer];
  return IsPure(step) && CanJoin(plan_.steps[producer], step) ? &step : nullptr;
}

const Tensor* PlanIndex::Constant(Slot slot) const {
  if (!IsConstant(slot) || plan_.constants[~slot].is_on_device()) return nullptr;
  return &plan_.constants[~slot];
}

float PlanIndex::ScalarAt(Slot slot) const {
  const Tensor* constant = Constant(slot);
  return constant != nullptr && constant->rank() == 0 ? *constant->data<float>() : NAN;
}

Dims PlanIndex::IntsAt(Slot slot) const {
  const Tensor* constant = Constant(slot);
  return constant != nullptr ? constant->ToInts() : Dims();
}

bool PlanIndex::IsSteady(Slot slot) const {
  if (IsConstant(slot)) return true;
  const int producer = values_[slot].producer;
  return producer >= 0 && static_cast<size_t>(producer) < plan_.setup.num_steps;
}

bool PlanIndex::CanJoin(const Step& first, const Step& second) const {
  return ShareSite(first.site, second.site) &&
         writes_before_[PositionOf(first)] == writes_before_[PositionOf(second)];
}

}  // namespace tensorloom
