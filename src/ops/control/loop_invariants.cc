#include "ops/control/loop_invariants.h"

#include "framework/common_effects.h"
#include "ops/state/shared_resource.h"

namespace tensorloom {
namespace {

bool Writes(const OpEntry& op) { return op.effects.writes(); }

bool MayFindVariables(const OpEntry& op) {
  return op.effects.opens_variable() || (op.effects.writes() && op.is_custom) ||
         op.control != nullptr;
}

}  // namespace

LoopInvariants::LoopInvariants(LoopBuilder& loop) : body_(loop.body().graph()) {
  for (const LoopBuilder::LoopVariable& variable : loop.variables()) {
    if (variable.next.identity() != variable.in_body.identity()) continue;
    invariants_.insert(variable.in_body.output().op);
    const Operation& source = *variable.initial.output().op;
    if (!source.entry().effects.opens_variable()) continue;
    keys_[variable.in_body.output().op] = keys_[variable.in_condition.output().op] =
        ResourceKey(source.attrs(), source.name());
  }
  NoteWrites(loop.condition().graph());
  NoteWrites(body_);
}

void LoopInvariants::NoteWrites(Graph& function) {
  for (int id = 0; id < function.num_operations(); ++id) {
    Operation& node = *function.operation(id);
    if (FindNode(node, MayFindVariables) != nullptr) written_.emplace();
    if (FindNode(node, Writes) == nullptr) continue;
    for (const Output input : node.inputs()) {
      if (input.dtype() == DType::kResource) written_.insert(KeyOf(input));
    }
  }
}

std::string LoopInvariants::KeyOf(Output handle) const {
  const auto found = keys_.find(handle.op);
  return found != keys_.end() ? found->second : "";
}

bool LoopInvariants::MayBeWritten(Output handle) const {
  const std::string key = KeyOf(handle);
  return key.empty() ? !written_.empty() : written_.contains(key) || written_.contains("");
}

bool LoopInvariants::IsInvariant(Operation& node) const {
  const Effects& effects = node.entry().effects;
  if (node.type() == "Placeholder" || node.entry().control != nullptr || !IsRepeatable(effects) ||
      effects.is_observable || effects.access == Access::kOpens) {
    return false;
  }
  return std::ranges::all_of(node.inputs(), [this](Output input) {
    return invariants_.contains(input.op) &&
           (input.dtype() != DType::kResource || !MayBeWritten(input));
  });
}

bool LoopInvariants::Contains(Output value) {
  for (; num_judged_ <= value.op->id(); ++num_judged_) {
    Operation& node = *body_.operation(num_judged_);
    if (IsInvariant(node)) invariants_.insert(&node);
  }
  return invariants_.contains(value.op);
}

}  // namespace tensorloom
