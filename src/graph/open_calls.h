// Writes the bodies of functions out where they are called, so that their tensors can be named.
#pragma once

#include "graph/graph.h"

namespace tensorloom {

// On the node that stands for an opened call: the name of its function.
inline constexpr std::string_view kOpenedFunctionAttr = "_opened_function";

// A copy of the graph that computes the same. The nodes of each of the plain `calls` are in it as
// "call/node", as a plan names their steps. Every node has the state of its original.
std::shared_ptr<Graph> OpenCalls(Graph& graph, const std::vector<Operation*>& calls);

}  // namespace tensorloom
