#include <numeric>
#include <unordered_map>

#include "framework/kernel_context.h"
#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

// A plan keeps its constants for good, so it does not trade a cheap step for more memory than this.
constexpr size_t kMaxFoldedGrowth = size_t{4} << 20;

// With a commutative op's two inputs in a fixed order.
std::vector<Slot> CanonicalInputs(const Step& step) {
  std::vector<Slot> inputs = step.inputs;
  // AddV2 is marked commutative but also joins strings.
  if (step.bound->op().signature().is_commutative && inputs.size() == 2 &&
      step.bound->input_types()[0] != DType::kString) {
    std::sort(inputs.begin(), inputs.end());
  }
  return inputs;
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
      removed[i] = IsPure(step) && (SkipIdentity(step) || MergeWithEqual(step) || Fold(step));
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
          earlier.bound->attrs() != bound.attrs()) {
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
    size_t input_bytes = 0;
    for (const Slot slot : step.inputs) {
      input_bytes += inputs.emplace_back(plan_.constants[~slot]).size_in_bytes();
    }
    std::vector<Tensor> outputs(step.outputs.size());
    Environment environment;
    try {
      RunKernel({*step.bound, step.name, environment, inputs, outputs});
    } catch (const Error&) {
      // The step fails again if it is reached.
      return false;
    }
    for (const Tensor& output : outputs) {
      if (!inputs.empty() && output.size_in_bytes() / 4 > input_bytes + kMaxFoldedGrowth / 4)
        return false;
    }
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
