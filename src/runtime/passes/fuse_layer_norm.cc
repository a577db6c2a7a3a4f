// Finds layer normalization. Libraries spell it in many ways, so the steps that follow a mean are
// multiplied out as symbols, and fused if they come to (x - mean) / deviation * scale + offset.
#include <algorithm>
#include <map>
#include <optional>

#include "runtime/fused/stages.h"
#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// How far past the mean to look.
constexpr size_t kMaxDistance = 64;

// A product of different symbols is a set of these bits.
enum Symbol : uint16_t {
  kX = 1 << 0,
  kMean = 1 << 1,
  kInverseDeviation = 1 << 2,
  kScale = 1 << 3,
  kOffset = 1 << 4,
  // These lead to the inverse deviation, and a sum that holds one is of no further use.
  kSquaredDistance = 1 << 5,
  kVariance = 1 << 6,
  kEpsilon = 1 << 7,
  kDeviation = 1 << 8,
};

// A sum of products, each with its sign. No product comes twice and no symbol is squared, so
// nothing in it has cancelled. It is empty for a value that has no such form.
using Sum = std::map<unsigned, int>;

Sum Only(unsigned product) { return {{product, 1}}; }

Sum Negate(Sum sum) {
  for (auto& [product, sign] : sum) sign = -sign;
  return sum;
}

Sum Add(Sum a, const Sum& b) {
  for (const auto& term : b) {
    if (!a.insert(term).second) return {};
  }
  return a;
}

Sum Square(const Sum& sum) {
  const Sum distance = {{kX, 1}, {kMean, -1}};
  return sum == distance || sum == Negate(distance) ? Only(kSquaredDistance) : Sum();
}

Sum Multiply(const Sum& a, const Sum& b) {
  if (a == b) return Square(a);
  Sum result;
  for (const auto& [left, left_sign] : a) {
    for (const auto& [right, right_sign] : b) {
      if ((left & right) != 0 || !result.emplace(left | right, left_sign * right_sign).second) {
        return {};
      }
    }
  }
  return result;
}

Sum Invert(const Sum& sum) { return sum == Only(kDeviation) ? Only(kInverseDeviation) : Sum(); }

// A Normalization of the first step's input, in a plan's terms.
struct LayerNorm {
  int64_t axis = -1;
  Slot epsilon = kNoSlot;
  Slot scale = kNoSlot;
  Slot offset = kNoSlot;
  bool subtracts_last = false;
};

std::unique_ptr<Fusion> Describe(std::span<Step* const> steps, const LayerNorm& found) {
  auto fusion = std::make_unique<Fusion>(steps);
  const auto number = [&](Slot slot) {
    return slot != kNoSlot ? std::optional(fusion->NumberOf(slot)) : std::nullopt;
  };
  const Normalization norm = {found.axis,
                              fusion->NumberOf(steps[0]->inputs[0]),
                              number(found.epsilon),
                              number(found.scale),
                              number(found.offset),
                              found.subtracts_last};
  norm.AddStages(fusion->program(), fusion->num_inputs());
  fusion->shape_sources.assign(Normalization::kNumStages, Fusion::kOwnShape);
  return fusion;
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
    values_[steps[0].outputs[0]] = Only(kMean);
    size_t matched = 0;
    for (Step& step : steps.subspan(1)) {
      const auto is_ours = [&](Slot slot) { return values_.contains(slot); };
      if (std::ranges::none_of(step.inputs, is_ours)) continue;
      if (removed_[index_.PositionOf(step)]) break;
      const Sum value = Try(step);
      if (value.empty() || !index_.CanJoin(steps[0], step)) break;
      members_.push_back(&step);
      values_[step.outputs[0]] = value;
      if (value != Formula() || !IsClosed()) continue;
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

  Sum Try(const Step& step) {
    if (Is(step, "Mean")) {
      const auto input = values_.find(step.inputs[0]);
      const bool is_variance = input != values_.end() && LastAxisOfMean(step) == norm_.axis &&
                               input->second == Only(kSquaredDistance);
      return is_variance ? Only(kVariance) : Sum();
    }
    if (!IsFloatStep(step) || step.inputs.size() > 2) return {};
    const Sum a = SymbolsOf(step.inputs.front(), step);
    const Sum b = SymbolsOf(step.inputs.back(), step);
    if (a.empty() || b.empty()) return {};
    if (Is(step, "AddV2") || Is(step, "Add")) return Add(a, b);
    if (Is(step, "Sub")) return Add(a, Negate(b));
    if (Is(step, "Neg")) return Negate(a);
    if (Is(step, "Square")) return Square(a);
    if (Is(step, "SquaredDifference")) return Square(Add(a, Negate(b)));
    if (Is(step, "Sqrt")) return Root(a);
    if (Is(step, "Rsqrt")) return Invert(Root(a));
    if (Is(step, "Reciprocal")) return Invert(a);
    if (!Is(step, "Mul") && !Is(step, "RealDiv")) return {};
    norm_.subtracts_last |= a == Only(kX) || b == Only(kX);
    return Multiply(a, Is(step, "Mul") ? b : Invert(b));
  }

  // All roots in a match must be of the same sum.
  Sum Root(const Sum& sum) {
    if (has_root_) return {};
    has_root_ = true;
    const Sum variance =
        norm_.epsilon != kNoSlot ? Sum{{kVariance, 1}, {kEpsilon, 1}} : Only(kVariance);
    return sum == variance ? Only(kDeviation) : Sum();
  }

  // A value from outside takes the first free role that suits it.
  Sum SymbolsOf(Slot slot, const Step& user) {
    if (const auto found = values_.find(slot); found != values_.end()) return found->second;
    if (slot == x_) return Only(kX);
    const Shape shape = facts_.ShapeOf(slot);
    if (IsConstant(slot) && shape.is_scalar() && norm_.epsilon == kNoSlot && !has_root_) {
      norm_.epsilon = slot;
      return Only(kEpsilon);
    }
    const auto is_one = [](int64_t size) { return size == 1; };
    if (shape.rank() < 1 || !std::ranges::all_of(shape.Slice(0, -1).dims(), is_one)) return {};
    Slot& role = Is(user, "Mul") ? norm_.scale : norm_.offset;
    if (role != kNoSlot && role != slot) return {};
    role = slot;
    return Only(Is(user, "Mul") ? kScale : kOffset);
  }

  Sum Formula() const {
    const unsigned factor = kInverseDeviation | (norm_.scale != kNoSlot ? kScale : 0);
    const Sum scaled = {{kX | factor, 1}, {kMean | factor, -1}};
    return norm_.offset != kNoSlot ? Add(scaled, Only(kOffset)) : scaled;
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
  bool has_root_ = false;
  std::vector<Step*> members_;
  // The members' outputs.
  std::map<Slot, Sum> values_;
};

}  // namespace

void FuseLayerNorms(Plan& plan, const Facts& facts) {
  // What is sure to run on the GPU becomes a tree, however it is spelled.
  const auto is_mean = [](const Step& step) { return Is(step, "Mean") && step.site != Site::kGpu; };
  if (std::ranges::none_of(plan.steps, is_mean)) return;
  const PlanIndex index(plan);
  std::vector<bool> removed(plan.steps.size());
  for (size_t i = plan.setup.num_steps; i < plan.steps.size(); ++i) {
    if (removed[i] || !is_mean(plan.steps[i])) continue;
    const auto steps =
        std::span(plan.steps).subspan(i, std::min(kMaxDistance, plan.steps.size() - i));
    LayerNorm norm;
    const std::vector<Step*> members = Matcher(index, facts, removed).Match(steps, norm);
    if (!members.empty()) Fuse(plan, members, Describe(members, norm), removed);
  }
  plan.RemoveSteps(removed);
}

}  // namespace tensorloom
