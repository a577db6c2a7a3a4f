// The custom gradient of a node that was replayed.
#pragma once

#include <unordered_map>

#include "autodiff/gradient.h"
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

// A custom gradient is written in terms of its own graph. So it adds its nodes there, once, and
// those are replayed on the values of the forward pass.
Gradients ReplayBackward(Operation& node, const Bindings& forward, const Values& upstream,
                         ReplayOptions options);

}  // namespace tensorloom
