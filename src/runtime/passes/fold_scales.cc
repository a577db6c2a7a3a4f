// Per-channel arithmetic after a product, such as batch normalization, moves into its weights.
// `_FoldScales` leaves it where it is for values that would lose digits.
#include <algorithm>
#include <set>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// Scaled weights are a second copy, which one pass over a result is not worth at any price.
constexpr int64_t kMaxScaledWeights = int64_t{1} << 24;

bool IsBatchNorm(const Step& step) {
  return Is(step, "FusedBatchNorm") || Is(step, "FusedBatchNormV2") || Is(step, "FusedBatchNormV3");
}

// Which axes of the weights number the output channels.
Attrs ChannelAxes(const Step& product, const Shape& weights) {
  const Attrs& attrs = product.bound->attrs();
  const bool is_transposed =
      attrs.GetBoolOr("transpose_b", false) || attrs.GetBoolOr("adj_y", false);
  const int count = Is(product, "DepthwiseConv2dNative") ? 2 : 1;
  return {{"first_axis", is_transposed ? 0 : weights.rank() - count}, {"num_axes", count}};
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
        result.dim(-1) <= 0 || ApproximateSize(weights) > kMaxScaledWeights) {
      return;
    }
    channels_ = result.dim(-1);
    site_ = product.site == Site::kCpu ? Site::kCpu : Site::kWithInputs;
    const std::vector<Link> links = FindLinks(product.outputs[0]);
    const auto scales = [&](const Link& link) {
      // A large matrix is not copied for the sake of one factor.
      return IsBatchNorm(*link.step) ||
             (Is(*link.step, "Mul") && (!IsMatMul(product) || IsVector(link.operand())));
    };
    if (std::ranges::none_of(links, scales)) return;

    name_ = links.back().step->name;
    inputs_ = {product.inputs[1]};
    ops_.clear();
    if (site_ != Site::kCpu) FollowInputs(inputs_);
    for (const Link& link : links) Absorb(link);
    Attrs attrs = ChannelAxes(product, weights);
    attrs.Set("ops", ops_);
    const std::vector<Slot> folded = Emit("_FoldScales", inputs_, attrs);
    product.inputs[1] = folded[0];
    for (const auto& [step, value] : links) MakeIdentity(*step, value);
    Step& last = *links.back().step;
    last.bound = BindOp("_ApplyScales", DTypes(2, DType::kFloat32));
    last.inputs.push_back(folded[1]);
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
    if (!IsFloatStep(step) || (step.site == Site::kCpu) != (site_ == Site::kCpu)) return false;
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
    if (site_ != Site::kCpu) {
      std::vector<Slot> operands = step.inputs;
      std::erase(operands, link.value);
      FollowInputs(std::move(operands));
    }
    const auto then = [&](const char* op, Slot operand) {
      ops_.emplace_back(op);
      inputs_.push_back(operand);
    };
    if (!IsBatchNorm(step)) {
      return then(IsAddition(step) ? "Add" : Is(step, "Sub") ? "Sub" : "Mul", link.operand());
    }
    const Slot epsilon = plan_.AddConstant(Tensor::Scalar(step.bound->attrs().GetFloat("epsilon")));
    const Slot inverse_deviation = Emit("Rsqrt", Emit("AddV2", {step.inputs[4], epsilon}))[0];
    then("Sub", step.inputs[3]);
    then("Mul", Emit("Mul", {inverse_deviation, step.inputs[1]})[0]);
    then("Add", step.inputs[2]);
  }

  // Adds a step to the set-up, and returns its outputs.
  std::vector<Slot> Emit(std::string_view op, std::vector<Slot> inputs, const Attrs& attrs = {}) {
    Step& step = added_.emplace_back();
    step.bound = BindOp(op, DTypes(inputs.size(), DType::kFloat32), attrs);
    step.name = name_;
    step.site = site_;
    step.inputs = std::move(inputs);
    for (int i = 0; i < step.bound->num_outputs(); ++i) step.outputs.push_back(plan_.NewSlot());
    if (site_ != Site::kCpu) plan_.locations.resize(plan_.num_slots, Location::kUnknown);
    return step.outputs;
  }

  // Only the CPU folds, so what it would need is not sent to the GPU to be computed. What is there
  // already stays, since a run must not wait for it.
  void FollowInputs(std::vector<Slot> slots) {
    while (!slots.empty()) {
      Step* step = IsConstant(slots.back()) ? nullptr : index_.Producer(slots.back());
      slots.pop_back();
      if (step == nullptr || step->site == Site::kCpu || !followers_.insert(step).second) continue;
      if (step->site != Site::kAnywhere) step->site = Site::kWithInputs;
      for (const Slot slot : step->outputs) plan_.locations[slot] = Location::kUnknown;
      slots.insert(slots.end(), step->inputs.begin(), step->inputs.end());
    }
  }

  Plan& plan_;
  const Facts& facts_;
  const PlanIndex index_;
  std::vector<Step> added_;
  std::set<const Step*> followers_;
  // Of the product being folded. The site is that of the steps that are added for it.
  Site site_ = Site::kCpu;
  int64_t channels_ = 0;
  std::string name_;
  std::vector<Slot> inputs_;
  std::vector<std::string> ops_;
};

}  // namespace

void FoldScales(Plan& plan, const Facts& facts) { ScaleFolder(plan, facts).Run(); }

}  // namespace tensorloom
