// Graphs to and from TensorFlow's GraphDef.
#pragma once

#include <memory>

#include "base/wire_writer.h"
#include "graph/graph.h"

namespace tensorloom {

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

// Nodes may come in any order. Those of an op that we lack are kept, and refused only if needed.
// `weights` has the elements of Const nodes that the GraphDef leaves without any.
std::shared_ptr<Graph> ImportGraph(std::string_view encoded_graph_def,
                                   const NamedTensors& weights = {});

// A NodeDef with those names for its inputs. It borrows the elements of tensors.
WireWriter ExportNode(const Operation& operation, std::span<const std::string> inputs);
std::string EncodeGraphDef(const Graph& graph);
std::string EncodeNodeDef(const Operation& operation);

}  // namespace tensorloom
