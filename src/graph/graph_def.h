// Graphs to and from TensorFlow's GraphDef.
#pragma once

#include <memory>

#include "graph/graph.h"

namespace tensorflow {
class GraphDef;
class NodeDef;
}  // namespace tensorflow

namespace tensorloom {

// Nodes may come in any order. Those of an op that we lack are kept, and refused only if needed.
std::shared_ptr<Graph> ImportGraph(std::string_view encoded_graph_def);
// Empties `def` as it goes, so that weights are not held twice.
std::shared_ptr<Graph> ImportGraph(tensorflow::GraphDef&& def);

void ExportGraph(const Graph& graph, tensorflow::GraphDef& def);
void ExportNode(const Operation& operation, tensorflow::NodeDef& def);
std::string EncodeGraphDef(const Graph& graph);
std::string EncodeNodeDef(const Operation& operation);

}  // namespace tensorloom
