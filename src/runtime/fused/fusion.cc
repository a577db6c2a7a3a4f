#include "runtime/fused/fusion.h"

#include <algorithm>
#include <map>

#include "base/inline_array.h"

namespace tensorloom {
namespace {

struct FusionState {
  explicit FusionState(const Attrs& /*attrs*/) {}
  std::unique_ptr<Fusion> fusion;
};

// Such as "Conv2D+BiasAdd+Relu", for profiles.
std::string Label(std::span<Step* const> steps) {
  constexpr size_t kMaxNamed = 4;
  std::vector<std::string_view> ops;
  for (const Step* step : steps) {
    if (step->bound->op().kernel != ReshapeKernel) ops.push_back(step->bound->op().name());
  }
  if (ops.size() <= kMaxNamed) return StrJoin(ops, "+");
  return StrCat(ops[0], "+", ops[1], "+...+", ops.back());
}

// These entries are in no registry, so no graph can hold one.
const OpEntry& EntryFor(std::string label, KernelFunction kernel) {
  static auto* const entries = new std::map<std::string, std::unique_ptr<OpEntry>>();
  auto& [name, entry] = *entries->try_emplace(std::move(label)).first;
  if (!entry) {
    entry = std::make_unique<OpEntry>(name, std::string_view());
    entry->SetKernel(kernel);
  }
  return *entry;
}

}  // namespace

Step Fusion::Join(std::span<Step* const> steps, std::unique_ptr<Fusion> fusion) {
  Step joined;
  DTypes types;
  std::vector<Slot> made;
  for (const Step* step : steps) {
    for (size_t i = 0; i < step->inputs.size(); ++i) {
      const Slot slot = step->inputs[i];
      const bool is_known =
          std::ranges::count(made, slot) + std::ranges::count(joined.inputs, slot) > 0;
      if (is_known && !made.empty()) continue;
      joined.inputs.push_back(slot);
      types.push_back(step->bound->input_types()[i]);
    }
    made.push_back(step->outputs[0]);
    joined.is_required |= step->is_required;
  }
  std::vector<Slot> values = joined.inputs;
  values.insert(values.end(), made.begin(), made.end());
  fusion->num_inputs_ = joined.inputs.size();
  fusion->last_users_.resize(values.size());
  for (const Step* step : steps) {
    Member& member = fusion->members_.emplace_back(Member{step->bound, step->name, {}});
    for (const Slot slot : step->inputs) {
      member.inputs.push_back(std::ranges::find(values, slot) - values.begin());
      fusion->last_users_[member.inputs.back()] = fusion->members_.size() - 1;
    }
  }
  fusion->Prepare(joined.inputs);

  joined.name = steps.back()->name;
  joined.outputs = {made.back()};
  joined.bound = MakeRef<BoundOp>(EntryFor(Label(steps), Kernel), Attrs(), std::move(types),
                                  steps.back()->bound->output_types());
  joined.bound->State<FusionState>().fusion = std::move(fusion);
  return joined;
}

void Fuse(Plan& plan, std::span<Step* const> steps, std::unique_ptr<Fusion> fusion,
          std::vector<bool>& removed) {
  for (const Step* step : steps) removed[step - plan.steps.data()] = step != steps.back();
  *steps.back() = Fusion::Join(steps, std::move(fusion));
}

void Fusion::Kernel(KernelContext& c) {
  Fusion& fusion = *c.State<FusionState>().fusion;
  // The caller's tensors, which a kernel may take over.
  const std::span inputs(const_cast<Tensor*>(c.inputs().data()), c.inputs().size());
  Tensor value;
  size_t done = 0;
  try {
    done = fusion.RunLeading(inputs, c.environment(), value);
  } catch (const std::exception&) {
    RethrowFromNode(c.op_name(), c.node_name());
  }
  if (done < fusion.members_.size()) {
    value = fusion.RunFrom(done, std::move(value), inputs, c.environment());
  }
  c.SetOutput(0, std::move(value));
}

Tensor Fusion::RunFrom(size_t first, Tensor previous, std::span<Tensor> inputs,
                       Environment& environment) {
  InlineArray<Tensor, 8> storage(members_.size());
  const std::span<Tensor> outputs = storage.span();
  if (first > 0) outputs[first - 1] = std::move(previous);
  for (size_t i = first; i < members_.size(); ++i) {
    const Member& member = members_[i];
    const auto value_of = [&](size_t number) -> Tensor& {
      return number < num_inputs_ ? inputs[number] : outputs[number - num_inputs_];
    };
    InlineArray<Tensor, 3> operands(member.inputs.size());
    std::ranges::transform(member.inputs, operands.span().begin(), value_of);
    for (const size_t number : member.inputs) {
      if (last_users_[number] == i) value_of(number).Reset();
    }
    RunKernel({*member.bound, member.name, environment, operands.span(), outputs.subspan(i, 1)});
  }
  return std::move(outputs.back());
}

}  // namespace tensorloom
