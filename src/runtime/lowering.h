// Turns the nodes that a run needs into a plan's steps, with function calls inlined.
#pragma once

#include <unordered_map>

#include "runtime/plan.h"
#include "runtime/schedule.h"

namespace tensorloom {

// A session's own copy of each stateful node's op, shared by all its plans.
using StatefulOps = std::unordered_map<const Operation*, Ref<BoundOp>>;

Plan Lower(Graph& graph, const RunSpec& spec, StatefulOps& stateful_ops);

}  // namespace tensorloom
