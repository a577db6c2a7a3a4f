// Graph, Operation and IndexedSlices as Embind classes. Lists and values go through wire.h.
#include <emscripten/bind.h>

#include "autodiff/indexed_slices.h"
#include "call_site.h"
#include "graph/graph_def.h"
#include "runtime/eager.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

std::shared_ptr<Graph> NewGraph() { return std::make_shared<Graph>(); }

// Request: the encoded GraphDef.
std::shared_ptr<Graph> GraphFromGraphDef() {
  const std::string_view encoded = Request().ReadBytes();
  // A shape function may call JavaScript.
  const auto buffer = Request::TakeBuffer();
  return ImportGraph(encoded);
}

std::shared_ptr<Graph> GraphAt(Address address) {
  return reinterpret_cast<Graph*>(address)->shared_from_this();
}

Address GraphAddress(Graph& graph) { return reinterpret_cast<Address>(&graph); }

Operation* OperationAt(Graph& graph, int id) { return graph.operation(id); }

int OperationId(Graph& graph, const std::string& name) { return graph.GetOperation(name)->id(); }

Address TensorNamed(Graph& graph, const std::string& name) {
  return Reply().WriteValue(graph.GetOutput(name)).address();
}

// Request: the inputs, a name. Reply: the node, as a list.
Address AddOperation(Graph& graph, Address call_site) {
  // A JavaScript shape function could dispose the graph.
  const std::shared_ptr<Graph> keep_alive = graph.shared_from_this();
  const Ref<CallSite> site = CallSite::At(call_site);
  Request request;
  std::vector<Output> inputs = request.ReadOutputs();
  const std::string name(request.ReadBytes());
  for (Output& input : inputs) input = GraphEmitter(graph).Capture(input);
  Operation* operation = graph.AddOperation(site->op, inputs, site->attrs, name);
  return Reply().WriteOperations({&operation, 1}).address();
}

// Request: an eager tensor, and the shape that it fills if it is a scalar. Reply: the output.
Address AddConstant(Graph& graph, const std::string& name) {
  Request request;
  const Tensor tensor = request.ReadValue().tensor();
  const Shape shape = request.ReadShape();
  TL_REQUIRE(!IsHandle(tensor.dtype()), "An eager ", tensor.dtype(), " cannot be put in a graph");
  const bool is_fill = shape.has_rank() && shape != tensor.shape();
  const Output output =
      graph.AddConstant(is_fill ? TensorAttr::Filled(tensor, shape) : TensorAttr::Of(tensor), name);
  return Reply().WriteValue(output).address();
}

std::string NewNameScope(Graph& graph, const std::string& name) { return graph.NewNameScope(name); }

// Request: the control inputs.
void SetScope(Graph& graph, const std::string& prefix, const std::string& device) {
  graph.scope() = {prefix, Request().ReadOperations(graph), device};
}

Address GraphDefOf(Graph& graph) { return Reply().WriteBytes(EncodeGraphDef(graph)).address(); }

std::string NameOf(Operation& operation) { return operation.name(); }
std::string TypeOf(Operation& operation) { return std::string(operation.type()); }
std::string DeviceOf(Operation& operation) { return operation.device(); }

int OutputType(Operation& operation, int index) {
  return static_cast<int>(operation.output(index).dtype());
}

Address OutputShape(Operation& operation, int index) {
  return Reply().WriteShape(operation.output(index).shape()).address();
}

// Request: the shape.
void RefineShape(Operation& operation, int index) {
  operation.graph().RefineShape(operation.output(index), Request().ReadShape());
}

Address Consumers(Operation& operation, int index) {
  return Reply().WriteOperations(operation.output(index).consumers()).address();
}

Address Inputs(Operation& operation) {
  const Values inputs(operation.inputs().begin(), operation.inputs().end());
  return Reply().WriteValues(inputs).address();
}

Address ControlInputs(Operation& operation) {
  return Reply().WriteOperations(operation.control_inputs()).address();
}

Address AttrOf(Operation& operation, const std::string& name) {
  const AttrValue* value = operation.attrs().Find(name);
  if (value == nullptr) {
    Fail(Code::kNotFound, "Node '", operation.name(), "' has no attribute '", name, "'");
  }
  return Reply().WriteAttr(*value).address();
}

Address NodeDefOf(Operation& operation) {
  return Reply().WriteBytes(EncodeNodeDef(operation)).address();
}

// Request: values, indices, and the dense shape or no value.
std::shared_ptr<IndexedSlices> NewIndexedSlices() {
  Request request;
  Value values = request.ReadValue();
  Value indices = request.ReadValue();
  return std::make_shared<IndexedSlices>(values, indices, request.ReadValue());
}

Address SlicesShape(IndexedSlices& slices) { return Reply().WriteShape(slices.shape()).address(); }

Value Densify(const IndexedSlices& slices, Emitter& emitter) {
  const EmitterScope scope(emitter);
  return slices.ToDense();
}

Address ComputeDense(IndexedSlices& slices) {
  const Value dense = Densify(slices, EagerRuntime::Global());
  return Reply().WriteValue(dense).address();
}

Address AddDense(IndexedSlices& slices, Graph& graph) {
  GraphEmitter emitter(graph);
  const Value dense = Densify(slices, emitter);
  return Reply().WriteValue(dense).address();
}

}  // namespace

// Embind frees what a smart pointer holds when its JavaScript object is collected.
EMSCRIPTEN_BINDINGS(graphs) {
  using emscripten::class_;

  class_<Graph>("Graph")
      .smart_ptr<std::shared_ptr<Graph>>("GraphPointer")
      .class_function("create", kGuarded<NewGraph>)
      .class_function("fromGraphDef", kGuarded<GraphFromGraphDef>)
      .class_function("at", GraphAt)
      .function("address", GraphAddress)
      .function("numOperations", &Graph::num_operations)
      .function("operationAt", OperationAt, emscripten::return_value_policy::reference())
      .function("operationId", kGuarded<OperationId>)
      .function("tensorNamed", kGuarded<TensorNamed>)
      .function("addOperation", kGuarded<AddOperation>)
      .function("addConstant", kGuarded<AddConstant>)
      .function("newNameScope", kGuarded<NewNameScope>)
      .function("setScope", kGuarded<SetScope>)
      .function("graphDef", kGuarded<GraphDefOf>);

  class_<Operation>("Operation")
      .function("name", kGuarded<NameOf>)
      .function("type", kGuarded<TypeOf>)
      .function("device", kGuarded<DeviceOf>)
      .function("numOutputs", &Operation::num_outputs)
      .function("outputType", kGuarded<OutputType>)
      .function("outputShape", kGuarded<OutputShape>)
      .function("refineShape", kGuarded<RefineShape>)
      .function("consumers", kGuarded<Consumers>)
      .function("inputs", kGuarded<Inputs>)
      .function("controlInputs", kGuarded<ControlInputs>)
      .function("attr", kGuarded<AttrOf>)
      .function("nodeDef", kGuarded<NodeDefOf>);

  class_<IndexedSlices>("IndexedSlices")
      .smart_ptr<std::shared_ptr<IndexedSlices>>("IndexedSlicesPointer")
      .class_function("create", kGuarded<NewIndexedSlices>)
      .function("shape", kGuarded<SlicesShape>)
      .function("computeDense", kGuarded<ComputeDense>)
      .function("addDense", kGuarded<AddDense>);
}

}  // namespace tensorloom::bindings
