// Graphs to and from TensorFlow's GraphDef.
#pragma once

#include <memory>

#include "graph/graph.h"

namespace tensorflow {
class GraphDef;
class NodeDef;
}  // namespace tensorflow

namespace tensorloom {

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

// Nodes may come in any order. Those of an op that we lack are kept, and refused only if needed.
// `weights` has the elements of Const nodes that the GraphDef leaves without any.
std::shared_ptr<Graph> ImportGraph(std::string_view encoded_graph_def,
                                   const NamedTensors& weights = {});
// Empties `def` as it goes, so that weights are not held twice.
std::shared_ptr<Graph> ImportGraph(tensorflow::GraphDef&& def, const NamedTensors& weights = {});

void ExportGraph(const Graph& graph, tensorflow::GraphDef& def);
void ExportNode(const Operation& operation, tensorflow::NodeDef& def);
std::string EncodeGraphDef(const Graph& graph);
std::string EncodeNodeDef(const Operation& operation);

}  // namespace tensorloom
