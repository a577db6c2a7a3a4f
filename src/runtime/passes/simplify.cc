#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "framework/kernel_context.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// A plan keeps its constants to itself, so larger values are left to the weight store.
constexpr size_t kMaxFoldedElements = 1024;

// With a commutative op's two inputs in a fixed order.
std::vector<Slot> CanonicalInputs(const Step& step) {
  std::vector<Slot> inputs = step.inputs;
  // AddV2 is marked commutative but also joins strings.
  if (step.bound->op().signature().is_commutative && inputs.size() == 2 &&
      step.bound->input_types()[0] != DType::kString) {
    if (inputs[0] > inputs[1]) std::swap(inputs[0], inputs[1]);
  }
  return inputs;
}

bool AreSmall(const std::vector<Tensor>& tensors) {
  return std::ranges::all_of(tensors,
                             [](const Tensor& x) { return x.size() <= kMaxFoldedElements; });
}

bool MayGiveSmall(const BoundOp& bound, const std::vector<Tensor>& inputs) {
  if (!bound.op().shape_runs_before_kernel) return true;
  // One spare, because ShapeContext tells the two modes apart by this pointer.
  std::vector<Shape> shapes(bound.num_outputs() + 1, Shape::Unknown());
  ShapeContext context(bound, inputs, shapes);
  bound.op().shape(context);
  return std::ranges::none_of(shapes, [](const Shape& shape) {
    return shape.is_known() && ApproximateSize(shape) > kMaxFoldedElements;
  });
}

class Simplifier {
 public:
  explicit Simplifier(Plan& plan) : plan_(plan), replacements_(plan.num_slots) {
    std::iota(replacements_.begin(), replacements_.end(), 0);
  }

  void Run() {
    std::vector<bool> removed(plan_.steps.size());
    for (size_t i = 0; i < plan_.steps.size(); ++i) {
      Step& step = plan_.steps[i];
      Replace(step.inputs);
      removed[i] = IsPure(step) ? SkipIdentity(step) || MergeWithEqual(step) || Fold(step)
                                : IsMetAssertion(step);
    }
    Replace(plan_.results);
    plan_.RemoveSteps(removed);
  }

 private:
  void Replace(std::vector<Slot>& slots) const {
    for (Slot& slot : slots) {
      if (!IsConstant(slot)) slot = replacements_[slot];
    }
  }

  bool IsMetAssertion(const Step& step) const {
    if (!Is(step, "Assert") || step.token != kNoSlot || !IsConstant(step.inputs[0])) return false;
    const Tensor& condition = plan_.constants[~step.inputs[0]];
    return condition.rank() == 0 && !condition.is_on_device() && *condition.data<bool>();
  }

  bool SkipIdentity(const Step& step) {
    if (step.bound->op().kernel != ForwardKernel || step.bound->op().shape_runs_before_kernel) {
      return false;
    }
    // Whatever waits for the identity waits for its inputs too.
    if (step.is_required && !step.inputs.empty()) return false;
    // One dead input makes all the outputs dead.
    if (step.inputs.size() > 1 && has_branches_) return false;
    for (size_t i = 0; i < step.outputs.size(); ++i)
      replacements_[step.outputs[i]] = step.inputs[i];
    return true;
  }

  bool MergeWithEqual(Step& step) {
    const BoundOp& bound = *step.bound;
    const std::vector<Slot> inputs = CanonicalInputs(step);
    size_t hash = CombineHashes(reinterpret_cast<size_t>(&bound.op()), bound.attrs().Hash());
    for (const Slot input : inputs) hash = CombineHashes(hash, input);
    for (auto [at, end] = seen_.equal_range(hash); at != end; ++at) {
      Step& earlier = *at->second;
      if (&earlier.bound->op() != &bound.op() || CanonicalInputs(earlier) != inputs ||
          earlier.bound->attrs() != bound.attrs() || earlier.site != step.site) {
        continue;
      }
      earlier.is_required |= step.is_required;
      for (size_t i = 0; i < step.outputs.size(); ++i) {
        replacements_[step.outputs[i]] = replacements_[earlier.outputs[i]];
      }
      return true;
    }
    seen_.emplace(hash, &step);
    return false;
  }

  bool Fold(const Step& step) {
    const DTypes& types = step.bound->output_types();
    if (!std::all_of(step.inputs.begin(), step.inputs.end(), IsConstant) ||
        std::any_of(types.begin(), types.end(), IsHandle)) {
      return false;
    }
    std::vector<Tensor> inputs;
    inputs.reserve(step.inputs.size());
    for (const Slot slot : step.inputs) inputs.push_back(plan_.constants[~slot]);
    const bool copies = !inputs.empty() && !IsView(step) && !Measures(step);
    std::vector<Tensor> outputs(step.outputs.size());
    Environment environment;
    try {
      if (copies && !(AreSmall(inputs) && MayGiveSmall(*step.bound, inputs))) return false;
      RunKernel({*step.bound, step.name, environment, inputs, outputs});
    } catch (const Error&) {
      // The step fails again if it is reached.
      return false;
    }
    if (copies && !AreSmall(outputs)) return false;
    for (size_t i = 0; i < outputs.size(); ++i) {
      replacements_[step.outputs[i]] = plan_.AddConstant(std::move(outputs[i]));
    }
    return true;
  }

  Plan& plan_;
  const bool has_branches_ = HasBranches(plan_);
  std::vector<Slot> replacements_;
  std::unordered_multimap<size_t, Step*> seen_;
};

}  // namespace

void Simplify(Plan& plan) { Simplifier(plan).Run(); }

}  // namespace tensorloom
