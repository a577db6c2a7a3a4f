#include "graph/graph_def.h"

#include "framework/attr_proto.h"
#include "graph/function_library.h"
#include "graph/node_importer.h"
#include "proto/graph.pb.h"

namespace tensorloom {

using tensorflow::GraphDef;
using tensorflow::NodeDef;
using tensorflow::VersionDef;

namespace {

WireWriter ExportGraphNode(const Operation& operation) {
  std::vector<std::string> inputs;
  for (const Output input : operation.inputs()) {
    inputs.push_back(input.index == 0 ? input.op->name() : input.name());
  }
  return ExportNode(operation, inputs);
}

}  // namespace

std::shared_ptr<Graph> ImportGraph(std::string_view encoded_graph_def,
                                   const NamedTensors& weights) {
  const WireMessage def = ParseMessage(encoded_graph_def, MessageType::kGraphDef);
  const WireMessage versions = def.Message(GraphDef::kVersionsFieldNumber);
  const int min_consumer = versions.Int32(VersionDef::kMinConsumerFieldNumber);
  TL_REQUIRE(min_consumer <= kGraphDefVersion, "The graph needs GraphDef version ", min_consumer,
             " or later, but this is version ", kGraphDefVersion);
  auto graph = std::make_shared<Graph>();
  graph->set_producer(versions.Int32(VersionDef::kProducerFieldNumber));
  if (def.Has(GraphDef::kLibraryFieldNumber)) {
    graph->library()->AddLibrary(def.Message(GraphDef::kLibraryFieldNumber));
  }
  ImportNodes(def.List(GraphDef::kNodeFieldNumber), weights, *graph);
  graph->other_fields() = def.Without({GraphDef::kNodeFieldNumber, GraphDef::kLibraryFieldNumber});
  return graph;
}

WireWriter ExportNode(const Operation& operation, std::span<const std::string> inputs) {
  WireWriter def;
  def.SetBytes(NodeDef::kNameFieldNumber, operation.name());
  def.SetBytes(NodeDef::kOpFieldNumber, operation.type());
  for (const std::string& input : inputs) def.AddBytes(NodeDef::kInputFieldNumber, input);
  for (const Operation* control : operation.control_inputs()) {
    def.AddBytes(NodeDef::kInputFieldNumber, StrCat("^", control->name()));
  }
  def.SetBytes(NodeDef::kDeviceFieldNumber, operation.device());
  AddAttrs(def, NodeDef::kAttrFieldNumber, operation.attrs());
  def.AddEncoded(operation.other_fields());
  return def;
}

std::string EncodeGraphDef(const Graph& graph) {
  WireWriter def;
  for (int id = 0; id < graph.num_operations(); ++id) {
    def.AddMessage(GraphDef::kNodeFieldNumber, ExportGraphNode(*graph.operation(id)));
  }
  if (!graph.library()->empty()) {
    def.AddMessage(GraphDef::kLibraryFieldNumber, graph.library()->ToProto());
  }
  const WireMessage rest(graph.other_fields());
  const WireMessage versions = rest.Message(GraphDef::kVersionsFieldNumber);
  def.SetInt(GraphDef::kVersionFieldNumber, rest.Int32(GraphDef::kVersionFieldNumber));
  def.AddMessage(GraphDef::kVersionsFieldNumber,
                 WireWriter()
                     .SetInt(VersionDef::kProducerFieldNumber, graph.producer())
                     .AddEncoded(versions.Without({VersionDef::kProducerFieldNumber})));
  def.AddEncoded(rest.Without({GraphDef::kVersionFieldNumber, GraphDef::kVersionsFieldNumber}));
  return def.Finish();
}

std::string EncodeNodeDef(const Operation& operation) {
  return ExportGraphNode(operation).Finish();
}

}  // namespace tensorloom
