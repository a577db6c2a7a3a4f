// Kernels compute half types in float32. Spelt out, that lets the other passes apply, and a weight
// is cast only once. Each half value keeps its slot, and the casts that nothing needs go later.
#include <algorithm>

#include "runtime/passes/half_roundings.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

DTypes Widened(DTypes types) {
  std::ranges::replace_if(types, IsHalf, DType::kFloat32);
  return types;
}

Ref<BoundOp> Widened(const BoundOp& bound) {
  Attrs attrs = bound.attrs();
  for (const auto& [name, value] : bound.attrs()) {
    if (value.kind() != AttrKind::kType) continue;
    if (value.is_list()) {
      attrs.Set(name, Widened(value.items().types));
    } else if (IsHalf(value.type())) {
      attrs.Set(name, DType::kFloat32);
    }
  }
  attrs.Set(kWasHalf, true);
  // Whether or not the signature lists float32, the kernel takes it.
  return MakeRef<BoundOp>(bound.op(), std::move(attrs), Widened(bound.input_types()),
                          Widened(bound.output_types()));
}

class Widener {
 public:
  Widener(Plan& plan, bool is_function)
      : plan_(plan),
        index_(plan),
        is_for_cpu_(plan.policy.value_or(DevicePolicy::kCpu) == DevicePolicy::kCpu),
        is_function_(is_function),
        wide_(plan.num_slots, kNoSlot),
        is_given_weight_(plan.num_slots) {}

  void Run() {
    const std::vector<HalfStep> halves = is_for_cpu_ ? PlanHalfSteps(plan_) : ProductsOfWeights();
    if (is_for_cpu_) FindGivenWeights();
    for (at_ = plan_.setup.num_steps; at_ < plan_.steps.size(); ++at_) {
      if (!halves[at_].is_widened) continue;
      Widen(plan_.steps[at_], halves[at_].is_rounded);
      // The last takes the step's place, so that all of them are in the same loop.
      plan_.steps[at_] = std::move(added_.back().second);
      added_.pop_back();
    }
    plan_.InsertSteps(std::move(added_));
    plan_.AddToSetup(std::move(in_setup_));
  }

 private:
  // Where there is a GPU, values stay narrow. A shader widens as it loads, and reads half as much.
  std::vector<HalfStep> ProductsOfWeights() const {
    std::vector<HalfStep> halves;
    for (const Step& step : plan_.steps) {
      halves.push_back({MultipliesHalves(step) && index_.IsSteady(step.inputs[1]) &&
                        (IsAnyMatMul(step) || IsAnyConvolution(step) || Is(step, "Einsum")) &&
                        (plan_.policy != DevicePolicy::kGpu || !FindGpuKernel(*step.bound))});
    }
    return halves;
  }

  // The weights of a loop's body are not steady, but are likely to be the same the next time.
  void FindGivenWeights() {
    if (!is_function_ && !HasBranches(plan_)) return;
    for (const Step& product : plan_.steps) {
      if (!MultipliesHalves(product) || index_.IsSteady(product.inputs[1])) continue;
      Slot weight = product.inputs[1];
      Slot source = weight;
      const Step* step = index_.Producer(source);
      for (; step != nullptr && (IsView(*step) || Narrows(*step)); step = index_.Producer(source)) {
        if (Narrows(*step)) weight = source;
        source = step->inputs[0];
      }
      if (step == nullptr) is_given_weight_[weight] = true;
    }
  }

  Step Conversion(Slot from, Slot to, Ref<BoundOp> bound) const {
    Step step;
    step.bound = std::move(bound);
    step.name = plan_.steps[at_].name;
    step.inputs = {from};
    step.outputs = {to};
    return step;
  }

  // Of the steps that give a half value in float32.
  Attrs AttrsFor(Slot half) const {
    return !IsConstant(half) && is_given_weight_[half] ? Attrs{{kIsKept, true}} : Attrs();
  }

  // Simplify merges the casts of one value.
  Slot WideInput(Slot slot, DType dtype) {
    if (!IsConstant(slot) && wide_[slot] != kNoSlot) return wide_[slot];
    Attrs attrs = AttrsFor(slot);
    attrs.Set("DstT", DType::kFloat32);
    const Slot wide = plan_.NewSlot();
    Step cast = Conversion(slot, wide, BindOp("Cast", {dtype}, attrs));
    if (index_.IsSteady(slot)) {
      in_setup_.push_back(std::move(cast));
    } else {
      Add(std::move(cast));
    }
    return wide;
  }

  void Widen(const Step& step, bool is_rounded) {
    const BoundOp& bound = *step.bound;
    Step wide = step;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const DType dtype = bound.input_types()[i];
      if (IsHalf(dtype)) wide.inputs[i] = WideInput(step.inputs[i], dtype);
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      if (IsHalf(bound.output_types()[i])) wide.outputs[i] = plan_.NewSlot();
    }
    wide.bound = Is(step, "Cast") ? BindOp("Identity", {DType::kFloat32}) : Widened(bound);
    Add(wide);
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const DType dtype = bound.output_types()[i];
      if (!IsHalf(dtype)) continue;
      const Slot half = step.outputs[i];
      Slot value = wide.outputs[i];
      Add(Conversion(value, half, BindOp("Cast", {DType::kFloat32}, {{"DstT", dtype}})));
      if (is_rounded) {
        const char* op = dtype == DType::kFloat16 ? "_RoundToHalf" : "_RoundToBFloat16";
        value = plan_.NewSlot();
        Add(Conversion(wide.outputs[i], value, BindOp(op, {DType::kFloat32}, AttrsFor(half))));
      }
      if (is_for_cpu_) wide_[half] = value;
    }
  }

  void Add(Step step) { added_.emplace_back(at_, std::move(step)); }

  Plan& plan_;
  const PlanIndex index_;
  const bool is_for_cpu_;
  const bool is_function_;
  // By slot of a half value: where it is in float32, if anywhere.
  std::vector<Slot> wide_;
  std::vector<bool> is_given_weight_;
  size_t at_ = 0;
  std::vector<std::pair<size_t, Step>> added_;
  std::vector<Step> in_setup_;
};

}  // namespace

bool WidenHalves(Plan& plan, bool is_function) {
  const bool has_halves = std::ranges::any_of(plan.steps, [](const Step& step) {
    return step.bound && std::ranges::any_of(step.bound->output_types(), IsHalf);
  });
  if (has_halves) Widener(plan, is_function).Run();
  return has_halves;
}

}  // namespace tensorloom
