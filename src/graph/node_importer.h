// Turns NodeDefs into a graph's nodes: the work that GraphDefs and function bodies share.
#pragma once

#include <unordered_map>

#include "graph/graph_def.h"

namespace tensorloom {

// Encoded, and checked.
using NodeDefs = std::span<const std::string_view>;

// For a GraphDef, whose inputs read "node" or "node:1".
void ImportNodes(NodeDefs nodes, const NamedTensors& weights, Graph& graph);

// What a function's body can refer to besides its own nodes.
struct FunctionScope {
  std::unordered_map<std::string, std::vector<Output>> arguments;
  Attrs attrs;
};

void ImportFunctionNodes(NodeDefs nodes, const FunctionScope& scope, Graph& graph);

// The tensors that "argument", "node:output" or "node:output:1" stands for in a function's body.
std::vector<Output> ResolveInFunction(std::string_view name, const FunctionScope& scope,
                                      const Graph& graph);

}  // namespace tensorloom
