// Builds a loop again in the current graph, around what is now known of its inputs.
#pragma once

#include "autodiff/control_builder.h"
#include "autodiff/replay.h"

namespace tensorloom {

// A While node, replayed into a loop that is left for the caller to add to and finish.
struct ReplayedLoop {
  // What never changes is captured where it is used, unless the loop `keeps_layout`. Then it has a
  // variable for each input, in order.
  ReplayedLoop(Graph& graph, Operation& node, const Values& inputs, const ReplayOptions& options,
               bool keeps_layout = false);

  LoopBuilder loop;
  Value predicate;
  // For each of the node's inputs. Null for one that never changes.
  std::vector<LoopBuilder::LoopVariable*> variables;
};

}  // namespace tensorloom
