#include "runtime/passes/half_roundings.h"

#include <algorithm>

#include "ops/math/elementwise.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// Besides those that declare it.
constexpr std::string_view kMoves =
    " BatchToSpaceND BroadcastTo DepthToSpace MirrorPad Pad PadV2 ResizeBilinear "
    "ResizeNearestNeighbor Select SelectV2 SpaceToBatchND SpaceToDepth Split SplitV Unpack ";
// They give nothing that their inputs' type could not hold.
constexpr std::string_view kChoices =
    " Abs ClipByValue Max MaxPool MaxPool3D Maximum Min Minimum Neg Relu Relu6 ";
// What layers are made of.
constexpr std::string_view kContinuous =
    " Add AddN AddV2 AvgPool AvgPool3D BiasAdd Elu Erf Erfc FusedBatchNorm FusedBatchNormV2 "
    "FusedBatchNormV3 LeakyRelu Mean Mul Pow Prelu RealDiv Rsqrt Selu Sigmoid Softmax Softplus "
    "Softsign Sqrt Square SquaredDifference Sub Sum Tanh ";
constexpr std::string_view kOtherProducts =
    " Conv Conv2DBackpropInput Einsum FusedDepthwiseConv2dNative _FusedConv2D "
    "_FusedDepthwiseConv2dNative _FusedMatMul ";
constexpr std::string_view kOverflowChecks = " CheckNumerics CheckNumericsV2 IsFinite IsInf IsNan ";

bool IsAmong(const Step& step, std::string_view ops) {
  return step.bound && ops.find(StrCat(" ", step.bound->op().name(), " ")) != std::string::npos;
}

bool HasHalves(const DTypes& types) { return std::ranges::any_of(types, IsHalf); }

enum class Role : uint8_t {
  kOther,
  kProduct,
  kContinuous,
  kChoice,
  kMove,
  kMeasure,
  kNarrowing,
  kWidening,
};

Role RoleOf(const Step& step) {
  if (!IsPure(step)) return Role::kOther;
  if (MultipliesHalves(step)) return Role::kProduct;
  if (Narrows(step)) return Role::kNarrowing;
  if (Is(step, "Cast")) {
    return IsHalf(step.bound->input_types()[0]) && step.bound->output_types()[0] == DType::kFloat32
               ? Role::kWidening
               : Role::kOther;
  }
  if (Measures(step)) return Role::kMeasure;
  if (step.bound->op().num_move_parameters >= 0 || IsAmong(step, kMoves)) return Role::kMove;
  if (IsAmong(step, kChoices)) return Role::kChoice;
  return IsAmong(step, kContinuous) ? Role::kContinuous : Role::kOther;
}

// Which of the roundings that lead to a value its users could tell. Each holds those before it.
enum class Need : uint8_t {
  kNone,
  // A sum may swallow a term, as a mask does a score, which a softmax or a difference then shows.
  kOfSums,
  kSinceProducts,
  kAll,
};

class HalfPlanner {
 public:
  explicit HalfPlanner(const Plan& plan)
      : plan_(plan), values_(plan.num_slots), steps_(plan.steps.size()) {}

  std::vector<HalfStep> Run() {
    for (size_t i = 0; i < steps_.size(); ++i) Follow(i);
    Require(plan_.results, Need::kSinceProducts);
    for (size_t i = steps_.size(); i-- > plan_.setup.num_steps;) Settle(i);
    return std::move(steps_);
  }

 private:
  struct Value {
    // To have it in float32 takes no cast in a run.
    bool is_wide = false;
    bool is_steady = false;
    bool follows_product = false;
    // It has only been moved since a cast from float32.
    bool is_narrowed = false;
    Need need = Need::kNone;
  };

  bool AnyInput(const Step& step, bool Value::* trait) const {
    return std::ranges::any_of(
        step.inputs, [&](Slot slot) { return !IsConstant(slot) && values_[slot].*trait; });
  }

  // Otherwise a move would widen all of a table or a cache for the sake of a part.
  bool TakesOnlyWide(const Step& step) const {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (IsConstant(step.inputs[i]) || !IsHalf(step.bound->input_types()[i])) continue;
      const Value& value = values_[step.inputs[i]];
      if (!value.is_wide && !value.is_steady) return false;
    }
    return AnyInput(step, &Value::is_wide);
  }

  bool CanWiden(const Step& step, Role role) const {
    if (role == Role::kNarrowing) return true;
    if (!IsPure(step) || !HasHalves(step.bound->input_types())) return false;
    // Such a kernel computes in float32 as it is.
    if (step.bound->op().widen != Widen::kNone) {
      return role != Role::kOther || step.bound->op().kernel == ElementwiseKernel;
    }
    return role != Role::kOther && TakesOnlyWide(step);
  }

  void Follow(size_t at) {
    const Step& step = plan_.steps[at];
    Value value = {.is_steady = at < plan_.setup.num_steps};
    Role role = value.is_steady ? Role::kOther : RoleOf(step);
    const bool is_widened = !value.is_steady && CanWiden(step, role);
    if (role != Role::kOther && !is_widened && HasHalves(step.bound->input_types())) {
      role = Role::kOther;
    }
    if (role != Role::kOther && role != Role::kMeasure) {
      value.follows_product = role == Role::kProduct || AnyInput(step, &Value::follows_product);
      value.is_narrowed =
          role == Role::kNarrowing || (role == Role::kMove && AnyInput(step, &Value::is_narrowed));
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      value.is_wide = is_widened && IsHalf(step.bound->output_types()[i]);
      values_[step.outputs[i]] = value;
    }
    steps_[at].is_widened = is_widened;
    roles_.push_back(role);
  }

  void Require(const std::vector<Slot>& slots, Need need) {
    for (const Slot slot : slots) {
      if (!IsConstant(slot)) values_[slot].need = std::max(values_[slot].need, need);
    }
  }

  void Settle(size_t at) {
    const Step& step = plan_.steps[at];
    const Role role = roles_[at];
    if (role == Role::kMeasure) return;
    Need need = IsAmong(step, kOverflowChecks) ? Need::kAll : Need::kNone;
    for (const Slot slot : step.outputs) need = std::max(need, values_[slot].need);
    const bool is_on_halves = steps_[at].is_widened;
    const bool adds = is_on_halves && IsAmong(step, " Add AddN AddV2 Sub ");
    const bool ends_round_trip = role == Role::kWidening && AnyInput(step, &Value::is_narrowed);
    if (role == Role::kOther || ends_round_trip || (adds && need == Need::kOfSums)) {
      need = std::max(need, Need::kSinceProducts);
    }
    steps_[at].is_rounded =
        is_on_halves && role != Role::kMove && role != Role::kChoice &&
        (need >= Need::kSinceProducts || !values_[step.outputs[0]].follows_product);
    if (role == Role::kProduct && need != Need::kAll) return;
    if (Is(step, "Softmax") || (is_on_halves && Is(step, "Sub"))) {
      need = std::max(need, Need::kOfSums);
    }
    Require(step.inputs, need);
  }

  const Plan& plan_;
  std::vector<Value> values_;
  std::vector<HalfStep> steps_;
  std::vector<Role> roles_;
};

}  // namespace

bool MultipliesHalves(const Step& step) {
  return IsPure(step) && step.inputs.size() >= 2 && step.outputs.size() == 1 &&
         IsHalf(step.bound->output_types()[0]) &&
         step.bound->input_types()[1] == step.bound->output_types()[0] &&
         (IsAnyMatMul(step) || IsAnyConvolution(step) || IsAmong(step, kOtherProducts));
}

bool Narrows(const Step& step) {
  return Is(step, "Cast") && step.bound->input_types()[0] == DType::kFloat32 &&
         IsHalf(step.bound->output_types()[0]) && !step.bound->attrs().GetBool("Truncate");
}

std::vector<HalfStep> PlanHalfSteps(const Plan& plan) { return HalfPlanner(plan).Run(); }

}  // namespace tensorloom
