// Builds a loop again in the current graph, around what is now known of its inputs.
#pragma once

#include "autodiff/control_builder.h"
#include "autodiff/replay.h"

namespace tensorloom {

// A While node, replayed into a loop that is left for the caller to add to and finish.
struct ReplayedLoop {
  ReplayedLoop(Operation& node, const Values& inputs, const ReplayOptions& options);

  LoopBuilder loop;
  Value predicate;
  // For each of the node's inputs. Null for one that never changes.
  std::vector<LoopBuilder::LoopVariable*> variables;
};

}  // namespace tensorloom
