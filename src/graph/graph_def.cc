#include "graph/graph_def.h"

#include "framework/attr_proto.h"
#include "graph/function_library.h"
#include "graph/node_importer.h"

namespace tensorloom {

std::shared_ptr<Graph> ImportGraph(std::string_view encoded_graph_def,
                                   const NamedTensors& weights) {
  tensorflow::GraphDef def;
  DecodeMessage(encoded_graph_def, def, "GraphDef");
  return ImportGraph(std::move(def), weights);
}

std::shared_ptr<Graph> ImportGraph(tensorflow::GraphDef&& def, const NamedTensors& weights) {
  TL_REQUIRE(def.versions().min_consumer() <= kGraphDefVersion, "The graph needs GraphDef version ",
             def.versions().min_consumer(), " or later, but this is version ", kGraphDefVersion);
  auto graph = std::make_shared<Graph>();
  graph->set_producer(def.versions().producer());
  if (def.has_library()) graph->library()->Add(std::move(*def.mutable_library()));
  ImportNodes(*def.mutable_node(), weights, *graph);
  def.clear_node();
  def.clear_library();
  graph->other_fields() = EncodeMessage(def);
  return graph;
}

void ExportNode(const Operation& operation, tensorflow::NodeDef& def) {
  DecodeMessage(operation.other_fields(), def, "NodeDef");
  def.set_name(operation.name());
  def.set_op(std::string(operation.type()));
  for (const Output input : operation.inputs()) {
    def.add_input(input.index == 0 ? input.op->name() : input.name());
  }
  for (const Operation* control : operation.control_inputs()) def.add_input("^" + control->name());
  def.set_device(operation.device());
  ToProto(operation.attrs(), *def.mutable_attr());
}

void ExportGraph(const Graph& graph, tensorflow::GraphDef& def) {
  DecodeMessage(graph.other_fields(), def, "GraphDef");
  for (int id = 0; id < graph.num_operations(); ++id) {
    ExportNode(*graph.operation(id), *def.add_node());
  }
  const tensorflow::FunctionDefLibrary& library = graph.library()->definitions();
  if (!library.function().empty()) *def.mutable_library() = library;
  def.mutable_versions()->set_producer(graph.producer());
}

std::string EncodeGraphDef(const Graph& graph) {
  tensorflow::GraphDef def;
  ExportGraph(graph, def);
  return EncodeMessage(def);
}

std::string EncodeNodeDef(const Operation& operation) {
  tensorflow::NodeDef def;
  ExportNode(operation, def);
  return EncodeMessage(def);
}

}  // namespace tensorloom
