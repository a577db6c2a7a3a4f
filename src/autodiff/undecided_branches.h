// The nodes between a Switch and its Merge, for as long as it is not known which of them run.
#pragma once

#include <unordered_map>
#include <vector>

#include "graph/operation.h"

namespace tensorloom {

bool IsSwitch(const Operation& node);
bool IsMerge(const Operation& node);
// The tensor that a Switch tests, before any Identity.
Output PredicateOf(const Operation& switch_node);

class UndecidedBranches {
 public:
  bool Contains(const Operation& node) const { return conditions_.contains(&node); }
  // Whether the node has a data or control input among them.
  bool Feeds(const Operation& node) const;

  // Takes a node whose predicate or inputs are undecided. Returns false, and leaves it out, for a
  // Merge that ends all its conditionals.
  bool Add(Operation& node, const std::vector<Output>& alive_inputs);

  // For such a Merge: those that it needs and then itself, in the graph's order. The first is a
  // Switch whose predicate is at hand.
  std::vector<Operation*> LeadingTo(Operation& merge) const;

 private:
  struct Condition {
    bool operator==(const Condition& other) const = default;

    Output predicate;
    bool value;
  };
  // All must hold.
  using Conditions = std::vector<Condition>;

  Conditions ConditionsOf(Output value) const;

  std::unordered_map<const Operation*, Conditions> conditions_;
};

}  // namespace tensorloom
