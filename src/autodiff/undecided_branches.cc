#include "autodiff/undecided_branches.h"

#include <algorithm>
#include <unordered_set>

namespace tensorloom {
namespace {

std::vector<Operation*> ProducersFor(const Operation& node) {
  std::vector<Operation*> producers = node.control_inputs();
  for (const Output input : node.inputs()) producers.push_back(input.op);
  return producers;
}

}  // namespace

bool IsSwitch(const Operation& node) {
  return node.type() == "Switch" || node.type() == "RefSwitch";
}

bool IsMerge(const Operation& node) { return node.type() == "Merge" || node.type() == "RefMerge"; }

Output PredicateOf(const Operation& switch_node) {
  Output predicate = switch_node.inputs()[1];
  while (predicate.op->type() == "Identity") predicate = predicate.op->inputs()[0];
  return predicate;
}

bool UndecidedBranches::Feeds(const Operation& node) const {
  return !conditions_.empty() &&
         std::ranges::any_of(ProducersFor(node),
                             [this](const Operation* each) { return Contains(*each); });
}

bool UndecidedBranches::Add(Operation& node, const std::vector<Output>& alive_inputs) {
  Conditions all;
  const auto require = [&all](const Conditions& more) {
    for (const Condition& condition : more) {
      if (std::ranges::count(all, condition) == 0) all.push_back(condition);
    }
  };
  for (const Output input : alive_inputs) require(ConditionsOf(input));
  if (IsMerge(node)) {
    for (const Output input : alive_inputs) {
      const Conditions own = ConditionsOf(input);
      std::erase_if(all, [&](const Condition& each) { return std::ranges::count(own, each) == 0; });
    }
    if (all.empty()) return false;
  }
  for (const Operation* control : node.control_inputs()) {
    if (Contains(*control)) require(conditions_.at(control));
  }
  conditions_[&node] = std::move(all);
  return true;
}

std::vector<Operation*> UndecidedBranches::LeadingTo(Operation& merge) const {
  std::vector<Operation*> nodes = {&merge};
  std::unordered_set<const Operation*> seen;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (Operation* producer : ProducersFor(*nodes[i])) {
      if (Contains(*producer) && seen.insert(producer).second) nodes.push_back(producer);
    }
  }
  std::ranges::sort(nodes, {}, &Operation::id);
  return nodes;
}

UndecidedBranches::Conditions UndecidedBranches::ConditionsOf(Output value) const {
  if (!Contains(*value.op)) return {};
  Conditions conditions = conditions_.at(value.op);
  if (IsSwitch(*value.op)) conditions.push_back({PredicateOf(*value.op), value.index == 1});
  return conditions;
}

}  // namespace tensorloom
