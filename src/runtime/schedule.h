// Chooses the nodes that a run needs, and puts them in the order they run in.
#pragma once

#include "graph/graph.h"

namespace tensorloom {

struct RunSpec {
  // Any tensor may be fed, and what only it depends on is then not run.
  std::vector<Output> feeds;
  std::vector<Output> fetches;
  // Nodes to run for their effects.
  std::vector<Operation*> targets;
};

// The part that a node plays in first-generation control flow.
enum class FlowRole : uint8_t { kNone, kSwitch, kMerge, kEnter, kExit, kNextIteration };

FlowRole FlowRoleOf(const Operation& operation);

struct ScheduleItem {
  enum class Kind : uint8_t { kNode, kLoopStart, kLoopEnd };

  Kind kind;
  // Null except for kNode.
  Operation* operation;
};

// Nodes keep the graph's order, except that those of one loop are brought together between a start
// and an end, with its NextIteration nodes last.
std::vector<ScheduleItem> Schedule(Graph& graph, const RunSpec& spec);

}  // namespace tensorloom
