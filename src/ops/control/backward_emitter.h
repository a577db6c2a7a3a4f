// Adds the nodes of a backward function, and spares the forward one from keeping values whose
// contents do not matter.
#pragma once

#include <unordered_map>

#include "autodiff/value.h"

namespace tensorloom {

class BackwardEmitter : public GraphEmitter {
 public:
  // Zeros are made in `for_zeros`, which may be the graph around a loop.
  BackwardEmitter(Graph& forward, Graph& backward, Graph& for_zeros)
      : GraphEmitter(backward), forward_(forward), for_zeros_(for_zeros) {}

  Values Emit(const OpEntry& op, std::span<const Value> inputs, const Attrs& attrs) override;

 private:
  struct Item {
    Value index;
    Value value;
  };

  // The gradient of reading an item is a list with no other. Adding whole lists in each iteration
  // would take quadratic time, so this adds just the items.
  Value AddLists(std::span<const Value> lists);

  Graph& forward_;
  Graph& for_zeros_;
  // By identity, all that some lists hold.
  std::unordered_map<const void*, std::vector<Item>> items_;
};

}  // namespace tensorloom
