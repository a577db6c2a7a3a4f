// Finds layer normalization. Libraries spell it in many ways, so rather than match each, the steps
// that follow a mean are tried on stand-in numbers, and fused if they give the formula's value.
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "runtime/fused/fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// Unrelated, so that no other short formula agrees by chance.
constexpr double kX = 1.7182818285;
constexpr double kMean = 0.4142135624;
constexpr double kVariance = 0.5772156649;
constexpr double kEpsilon = 0.3010299957;
constexpr double kScale = 2.6854520011;
constexpr double kOffset = 0.9159655942;

// How far past the mean to look.
constexpr size_t kMaxDistance = 64;

bool Agree(double a, double b) { return std::abs(a - b) < 1e-12; }

std::optional<double> Evaluate(const Step& step, double a, double b) {
  if (Is(step, "AddV2") || Is(step, "Add")) return a + b;
  if (Is(step, "Sub")) return a - b;
  if (Is(step, "Mul")) return a * b;
  if (Is(step, "RealDiv")) return a / b;
  if (Is(step, "Neg")) return -a;
  if (Is(step, "Square")) return a * a;
  if (Is(step, "SquaredDifference")) return (a - b) * (a - b);
  if (Is(step, "Sqrt")) return std::sqrt(a);
  if (Is(step, "Rsqrt")) return 1 / std::sqrt(a);
  return std::nullopt;
}

class Matcher {
 public:
  Matcher(const PlanIndex& index, const Facts& facts, const std::vector<bool>& removed)
      : index_(index), facts_(facts), removed_(removed) {}

  // The longest match that starts with the first of `steps`. It is empty if there is none.
  std::vector<Step*> Match(std::span<Step> steps, LayerNorm& found) {
    const std::optional<int64_t> axis = LastAxisOfMean(steps[0]);
    if (!axis) return {};
    norm_.axis = *axis;
    x_ = steps[0].inputs[0];
    members_ = {steps.data()};
    values_[steps[0].outputs[0]] = kMean;
    size_t matched = 0;
    for (Step& step : steps.subspan(1)) {
      const auto is_ours = [&](Slot slot) { return values_.contains(slot); };
      if (std::ranges::none_of(step.inputs, is_ours)) continue;
      if (removed_[index_.PositionOf(step)]) break;
      const std::optional<double> value = Try(step);
      if (!value || !index_.CanWait(steps[0], step)) break;
      members_.push_back(&step);
      values_[step.outputs[0]] = *value;
      if (!Agree(*value, Formula()) || !IsClosed()) continue;
      matched = members_.size();
      found = norm_;
    }
    members_.resize(matched);
    return members_;
  }

 private:
  // The axis, as written, of a Mean over the last one that keeps it.
  std::optional<int64_t> LastAxisOfMean(const Step& step) const {
    if (!Is(step, "Mean") || !IsPure(step) || step.bound->output_types()[0] != DType::kFloat32 ||
        !step.bound->attrs().GetBool("keep_dims")) {
      return std::nullopt;
    }
    const Tensor* axes = index_.Constant(step.inputs[1]);
    if (axes == nullptr || axes->size() != 1 || axes->rank() > 1) return std::nullopt;
    const int64_t axis = axes->ToInt("axis");
    const bool is_last =
        axis == -1 || (axis >= 0 && axis == facts_.ShapeOf(step.inputs[0]).rank() - 1);
    return is_last ? std::optional(axis) : std::nullopt;
  }

  std::optional<double> Try(const Step& step) {
    if (Is(step, "Mean")) {
      const auto input = values_.find(step.inputs[0]);
      const bool is_variance = input != values_.end() && LastAxisOfMean(step) == norm_.axis &&
                               Agree(input->second, (kX - kMean) * (kX - kMean));
      return is_variance ? std::optional(kVariance) : std::nullopt;
    }
    if (!IsFloatStep(step) || step.inputs.size() > 2) return std::nullopt;
    const std::optional<double> a = StandIn(step.inputs.front(), step);
    const std::optional<double> b = StandIn(step.inputs.back(), step);
    return a && b ? Evaluate(step, *a, *b) : std::nullopt;
  }

  // A value from outside takes the first free role that suits it.
  std::optional<double> StandIn(Slot slot, const Step& user) {
    if (const auto found = values_.find(slot); found != values_.end()) return found->second;
    if (slot == x_) return kX;
    const Shape shape = facts_.ShapeOf(slot);
    if (IsConstant(slot) && shape.is_scalar() && !norm_.epsilon) {
      norm_.epsilon = *index_.Constant(slot)->data<float>();
      return kEpsilon;
    }
    const auto is_one = [](int64_t size) { return size == 1; };
    if (shape.rank() < 1 || !std::ranges::all_of(shape.Slice(0, -1).dims(), is_one))
      return std::nullopt;
    Slot& role = Is(user, "Mul") ? norm_.scale : norm_.offset;
    if (role != kNoSlot && role != slot) return std::nullopt;
    role = slot;
    return Is(user, "Mul") ? kScale : kOffset;
  }

  double Formula() const {
    const double normal = (kX - kMean) / std::sqrt(kVariance + (norm_.epsilon ? kEpsilon : 0));
    return normal * (norm_.scale != kNoSlot ? kScale : 1) + (norm_.offset != kNoSlot ? kOffset : 0);
  }

  // Whether only the last member's output is used elsewhere.
  bool IsClosed() const {
    return std::all_of(members_.begin(), members_.end() - 1, [&](const Step* member) {
      ptrdiff_t uses = 0;
      for (const Step* user : members_)
        uses += std::ranges::count(user->inputs, member->outputs[0]);
      return uses == index_.NumUses(member->outputs[0]);
    });
  }

  const PlanIndex& index_;
  const Facts& facts_;
  // The steps that earlier matches took.
  const std::vector<bool>& removed_;
  Slot x_ = kNoSlot;
  LayerNorm norm_;
  std::vector<Step*> members_;
  // The members' outputs.
  std::map<Slot, double> values_;
};

}  // namespace

void FuseLayerNorms(Plan& plan, const Facts& facts) {
  const auto is_mean = [](const Step& step) { return Is(step, "Mean"); };
  if (std::ranges::none_of(plan.steps, is_mean)) return;
  const PlanIndex index(plan);
  std::vector<bool> removed(plan.steps.size());
  for (size_t i = plan.setup.num_steps; i < plan.steps.size(); ++i) {
    if (removed[i] || !is_mean(plan.steps[i])) continue;
    const auto steps =
        std::span(plan.steps).subspan(i, std::min(kMaxDistance, plan.steps.size() - i));
    LayerNorm norm;
    const std::vector<Step*> members = Matcher(index, facts, removed).Match(steps, norm);
    if (!members.empty()) Fuse(plan, members, NewLayerNormFusion(norm), removed);
  }
  plan.RemoveSteps(removed);
}

}  // namespace tensorloom
