// Per-channel arithmetic after a product, such as batch normalization, moves into its weights.
#include <algorithm>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// Scaled weights are a second copy, which one pass over a result is not worth at any price.
constexpr int64_t kMaxScaledWeights = int64_t{1} << 24;

bool IsBatchNorm(const Step& step) {
  return Is(step, "FusedBatchNorm") || Is(step, "FusedBatchNormV2") || Is(step, "FusedBatchNormV3");
}

// The shape in which one scale for each output channel broadcasts against the weights.
Shape ScaleShape(const Step& product, const Shape& weights) {
  const Attrs& attrs = product.bound->attrs();
  if (Is(product, "DepthwiseConv2dNative")) return weights.Slice(-2);
  if (attrs.GetBoolOr("transpose_b", false) || attrs.GetBoolOr("adj_y", false)) {
    return {weights.dim(0), 1};
  }
  return weights.Slice(-1);
}

class ScaleFolder {
 public:
  ScaleFolder(Plan& plan, const Facts& facts) : plan_(plan), facts_(facts), index_(plan) {}

  void Run() {
    for (size_t i = plan_.setup.num_steps; i < plan_.steps.size(); ++i) {
      Step& step = plan_.steps[i];
      if ((IsMatMul(step) || IsConvolution(step)) && index_.IsSteady(step.inputs[1])) Fold(step);
    }
    plan_.AddToSetup(std::move(added_));
  }

 private:
  // A step, and the value that it takes from the product.
  struct Link {
    Step* step;
    Slot value;

    Slot operand() const { return step->inputs[step->inputs[0] == value ? 1 : 0]; }
  };

  void Fold(Step& product) {
    const Shape weights = facts_.ShapeOf(product.inputs[1]);
    const Shape result = facts_.ShapeOf(product.outputs[0]);
    if (!weights.is_known() || (IsMatMul(product) ? weights.rank() != 2 : weights.rank() < 4) ||
        result.dim(-1) <= 0 || !IsSmall(weights)) {
      return;
    }
    channels_ = result.dim(-1);
    const std::vector<Link> links = FindLinks(product.outputs[0]);
    const auto scales = [&](const Link& link) {
      // A large matrix is not copied for the sake of one factor.
      return IsBatchNorm(*link.step) ||
             (Is(*link.step, "Mul") && (!IsMatMul(product) || IsVector(link.operand())));
    };
    if (std::ranges::none_of(links, scales)) return;

    name_ = links.back().step->name;
    scale_ = Filled(1);
    shift_ = Filled(0);
    for (const Link& link : links) Absorb(link);
    product.inputs[1] =
        Emit("Mul", {product.inputs[1], Reshape(scale_, ScaleShape(product, weights))});
    for (const auto& [step, value] : links) MakeIdentity(*step, value);
    Step& last = *links.back().step;
    last.bound = BindOp("AddV2", DTypes(2, DType::kFloat32));
    last.inputs.push_back(shift_);
  }

  static bool IsSmall(const Shape& weights) {
    double count = 1;
    for (const int64_t size : weights.dims()) count *= static_cast<double>(size);
    return count <= kMaxScaledWeights;
  }

  // The per-channel steps that follow, past any views that keep the channels last.
  std::vector<Link> FindLinks(Slot value) const {
    std::vector<Link> links;
    while (Step* step = index_.SoleConsumer(value)) {
      const bool keeps_channels = IsView(*step) && step->inputs[0] == value &&
                                  facts_.ShapeOf(step->outputs[0]).rank() > 0 &&
                                  facts_.ShapeOf(step->outputs[0]).dim(-1) == channels_;
      if (!keeps_channels && !IsPerChannel({step, value})) break;
      if (!keeps_channels) links.push_back({step, value});
      value = step->outputs[0];
    }
    return links;
  }

  bool IsVector(Slot slot) const {
    const Shape shape = facts_.ShapeOf(slot);
    return shape.rank() > 0 && shape.dim(-1) == channels_;
  }

  bool IsPerChannel(const Link& link) const {
    const Step& step = *link.step;
    if (!IsFloatStep(step)) return false;
    const int rank = facts_.ShapeOf(link.value).rank();
    const auto is_bias = [&](Slot slot) {
      return index_.IsSteady(slot) && facts_.ShapeOf(slot) == Shape{channels_};
    };
    if (IsBatchNorm(step)) {
      const Attrs& attrs = step.bound->attrs();
      const std::string& format = attrs.GetString("data_format");
      return !attrs.GetBool("is_training") && format.ends_with('C') && rank == std::ssize(format) &&
             std::all_of(step.inputs.begin() + 1, step.inputs.end(), is_bias) &&
             std::none_of(step.outputs.begin() + 1, step.outputs.end(),
                          [&](Slot slot) { return index_.NumUses(slot) > 0; });
    }
    if (Is(step, "BiasAdd")) return IsAddition(step) && rank >= 2 && is_bias(step.inputs[1]);
    const bool subtracts = Is(step, "Sub") && step.inputs[0] == link.value;
    if (!subtracts && !IsAddition(step) && !Is(step, "Mul")) return false;
    const Shape operand = facts_.ShapeOf(link.operand());
    const int leading = operand.rank() - (IsVector(link.operand()) ? 1 : 0);
    return index_.IsSteady(link.operand()) && operand.has_rank() &&
           operand.rank() <= std::max(rank, 1) &&
           std::all_of(operand.dims().begin(), operand.dims().begin() + leading,
                       [](int64_t size) { return size == 1; });
  }

  void Absorb(const Link& link) {
    const Step& step = *link.step;
    const auto multiply = [&](Slot factor) {
      scale_ = Emit("Mul", {scale_, factor});
      shift_ = Emit("Mul", {shift_, factor});
    };
    if (IsBatchNorm(step)) {
      const Slot epsilon =
          plan_.AddConstant(Tensor::Scalar(step.bound->attrs().GetFloat("epsilon")));
      shift_ = Emit("Sub", {shift_, step.inputs[3]});
      multiply(
          Emit("Mul", {Emit("Rsqrt", {Emit("AddV2", {step.inputs[4], epsilon})}), step.inputs[1]}));
      shift_ = Emit("AddV2", {shift_, step.inputs[2]});
      return;
    }
    const Slot operand = Reshape(link.operand(), {IsVector(link.operand()) ? channels_ : 1});
    if (Is(step, "Mul")) return multiply(operand);
    shift_ = Emit(Is(step, "Sub") ? "Sub" : "AddV2", {shift_, operand});
  }

  Slot Filled(float value) {
    return plan_.AddConstant(TensorAttr::Filled(Tensor::Scalar(value), {channels_}).Expand());
  }

  Slot Reshape(Slot slot, const Shape& shape) {
    if (facts_.ShapeOf(slot) == shape) return slot;
    return Emit("Reshape",
                {slot, plan_.AddConstant(Tensor::IntVector(DType::kInt64, shape.dims()))});
  }

  Slot Emit(std::string_view op, std::vector<Slot> inputs) {
    DTypes types(inputs.size(), DType::kFloat32);
    if (op == "Reshape") types[1] = DType::kInt64;
    Step& step = added_.emplace_back();
    step.bound = BindOp(op, types);
    step.name = name_;
    step.inputs = std::move(inputs);
    step.outputs = {plan_.NewSlot()};
    return step.outputs[0];
  }

  Plan& plan_;
  const Facts& facts_;
  const PlanIndex index_;
  std::vector<Step> added_;
  // Of the product being folded, whose result so far is sum * scale + shift.
  int64_t channels_ = 0;
  std::string name_;
  Slot scale_ = kNoSlot;
  Slot shift_ = kNoSlot;
};

}  // namespace

void FoldScales(Plan& plan, const Facts& facts) { ScaleFolder(plan, facts).Run(); }

}  // namespace tensorloom
