// The state of one function's replay.
#pragma once

#include <unordered_map>

#include "autodiff/replay.h"

namespace tensorloom {

// A value that does not keep its graph alive, so that a node's custom gradient can hold it.
struct Binding {
  Output source;
  Value eager;
  Output symbolic;

  Value value() const { return symbolic ? Value(symbolic) : eager; }
};

// By the source's identity. A dead value of first-generation control flow has no binding.
using Bindings = std::unordered_map<const void*, Binding>;

struct ReplayFrame {
  // For the replay of a function that this one calls.
  ReplayOptions Deeper() const {
    ReplayOptions deeper = options;
    ++deeper.depth;
    deeper.caller = this;
    return deeper;
  }

  const Function& function;
  const ReplayOptions& options;
  std::shared_ptr<Bindings> bindings;
  // The one being applied.
  mutable const Operation* node = nullptr;
};

}  // namespace tensorloom
