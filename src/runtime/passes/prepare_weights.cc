// Cuts what the set-up computes into trees, and puts a kPrepare step for each before its first use.
// A run then holds a prepared weight only while it uses it, so the store can always let go.
#include <algorithm>
#include <unordered_map>

#include "base/heap_sort.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"
#include "runtime/preparation.h"

namespace tensorloom {
namespace {

// A smaller constant is part of the transform, since each trace and each plan may make its own.
constexpr size_t kMaxEmbeddedBytes = size_t{64} << 10;

struct Tree {
  // The root comes first. Only its outputs are used elsewhere.
  std::vector<const Step*> steps;
  // Of the step before which it is needed.
  size_t position;
};

// Copies a tree's steps into a plan of their own.
class Extractor {
 public:
  explicit Extractor(const Plan& plan) : plan_(plan) { own_.policy = plan.policy; }

  Step Run(const Tree& tree, const PlanIndex& index, const Facts& facts) {
    const auto is_known = [&](Slot slot) { return facts.ShapeOf(slot).is_known(); };
    bool has_known_sizes = true;
    for (auto step = tree.steps.rbegin(); step != tree.steps.rend(); ++step) {
      Step& copy = own_.steps.emplace_back(**step);
      has_known_sizes &=
          std::ranges::all_of(copy.inputs, is_known) && std::ranges::all_of(copy.outputs, is_known);
      for (size_t i = 0; i < copy.inputs.size(); ++i) {
        copy.inputs[i] = Input(copy.inputs[i], copy.bound->input_types()[i]);
      }
      for (Slot& slot : copy.outputs) slot = NewSlot(slot);
    }
    const Step& root = *tree.steps[0];
    for (const Slot slot : root.outputs) {
      if (index.NumUses(slot) == 0) continue;
      call_.outputs.push_back(slot);
      own_.results.push_back(slots_[slot]);
    }
    if (own_.policy) AddTransfers(own_, false);
    PlanLifetimes(own_);
    call_.kind = StepKind::kPrepare;
    call_.site = Site::kAnywhere;
    call_.bound = root.bound;
    call_.name = root.name;
    call_.preparation = std::make_shared<Preparation>(std::move(own_), has_known_sizes);
    return std::move(call_);
  }

 private:
  Slot NewSlot(Slot outer) {
    if (own_.policy) own_.locations.push_back(LocationOf(plan_, outer));
    return slots_[outer] = own_.NewSlot();
  }

  Slot Input(Slot outer, DType dtype) {
    if (const auto found = slots_.find(outer); found != slots_.end()) return found->second;
    if (IsConstant(outer)) {
      const Tensor& value = plan_.constants[~outer];
      if (value.size_in_bytes() <= kMaxEmbeddedBytes && !value.is_on_device()) {
        return slots_[outer] = own_.AddConstant(value);
      }
    }
    call_.inputs.push_back(outer);
    own_.argument_types.push_back(dtype);
    return own_.arguments.emplace_back(NewSlot(outer));
  }

  const Plan& plan_;
  Plan own_;
  Step call_;
  std::unordered_map<Slot, Slot> slots_;
};

// Last root first.
std::vector<Tree> FindTrees(const Plan& plan) {
  constexpr int kUnused = -1;
  constexpr int kShared = -2;
  struct Use {
    int tree = kUnused;
    size_t position = SIZE_MAX;

    void Add(const Use& other) {
      if (other.tree != kUnused)
        tree = tree == kUnused || tree == other.tree ? other.tree : kShared;
      position = std::min(position, other.position);
    }
  };
  std::vector<Use> uses(plan.num_slots);
  const auto use = [&](const std::vector<Slot>& slots, const Use& user) {
    for (const Slot slot : slots) {
      if (!IsConstant(slot)) uses[slot].Add(user);
    }
  };
  const size_t start = plan.setup.num_steps;
  use(plan.results, {kShared, plan.steps.size()});
  for (size_t i = start; i < plan.steps.size(); ++i) use(plan.steps[i].inputs, {kShared, i});

  std::vector<Tree> trees;
  std::vector<int> tree_of(plan.num_slots, kUnused);
  for (size_t i = start; i-- > 0;) {
    const Step& step = plan.steps[i];
    if (!IsPure(step)) continue;
    Use all;
    for (const Slot slot : step.outputs) all.Add(uses[slot]);
    if (all.tree < 0) {
      all.tree = static_cast<int>(trees.size());
      trees.push_back({{}, all.position});
    }
    Tree& tree = trees[all.tree];
    tree.steps.push_back(&step);
    // Whatever waits for it comes after the set-up.
    if (step.is_required) tree.position = start;
    for (const Slot slot : step.outputs) tree_of[slot] = all.tree;
    use(step.inputs, {all.tree, SIZE_MAX});
  }
  // A tree is needed no later than those that use it.
  for (const Tree& tree : trees) {
    for (const Step* step : tree.steps) {
      for (const Slot slot : step->inputs) {
        if (IsConstant(slot) || tree_of[slot] == kUnused) continue;
        size_t& position = trees[tree_of[slot]].position;
        position = std::min(position, tree.position);
      }
    }
  }
  return trees;
}

}  // namespace

void PrepareWeights(Plan& plan, const Facts& facts) {
  const PlanIndex index(plan);
  for (Step& step : plan.steps) {
    if (!IsPure(step) || !step.bound->attrs().GetBoolOr(kIsKept, false)) continue;
    step = Extractor(plan).Run({{&step}, 0}, index, facts);
  }
  const std::vector<Tree> trees = FindTrees(plan);
  if (trees.empty()) return;
  std::vector<bool> removed(plan.steps.size());
  size_t num_removed = 0;
  std::vector<std::pair<size_t, size_t>> order;
  for (size_t i = 0; i < trees.size(); ++i) {
    for (const Step* step : trees[i].steps) removed[index.PositionOf(*step)] = true;
    num_removed += trees[i].steps.size();
    order.emplace_back(trees[i].position, trees.size() - i);
  }
  HeapSort(order);
  std::vector<std::pair<size_t, Step>> added;
  added.reserve(order.size());
  for (const auto& [position, from_last] : order) {
    added.emplace_back(position - num_removed,
                       Extractor(plan).Run(trees[trees.size() - from_last], index, facts));
  }
  plan.RemoveSteps(removed);
  plan.InsertSteps(std::move(added));
}

}  // namespace tensorloom
