// What loading and saving a model need of graphs and sessions.
#include <emscripten/bind.h>

#include "framework/kernel_context.h"
#include "framework/variable.h"
#include "graph/function_call.h"
#include "graph/graph_def.h"
#include "graph/open_calls.h"
#include "ops/io/open_checkpoint.h"
#include "runtime/session.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

// A count, and then a name and a value for each.
NamedTensors ReadNamedTensors(Request& request) {
  NamedTensors tensors;
  for (int64_t count = request.ReadInt(); count > 0; --count) {
    const std::string_view name = request.ReadBytes();
    tensors.emplace(name, request.ReadValue().tensor());
  }
  return tensors;
}

// Request: the values of Const nodes, the encoded GraphDef.
std::shared_ptr<Graph> ImportModelGraph() {
  Request request;
  const NamedTensors weights = ReadNamedTensors(request);
  // A shape function may call JavaScript.
  const auto buffer = Request::TakeBuffer();
  return ImportGraph(request.ReadBytes(), weights);
}

// Request: a path, the contents.
void AddFile(Session& session) {
  Request request;
  const std::string path(request.ReadBytes());
  session.environment().files[path] = request.ReadBytes();
}

// Request: the tensors that it holds.
void OpenSessionCheckpoint(Session& session) {
  Request request;
  OpenCheckpoint::Open(session.environment()).tensors = ReadNamedTensors(request);
}

// Reply: for each tensor that ops used, its name, its value, and the name of the variable whose
// value it is, if any.
Address CloseSessionCheckpoint(Session& session) {
  const Ref<OpenCheckpoint> checkpoint = OpenCheckpoint::Close(session.environment());
  std::map<const Buffer*, std::string_view> holders;
  for (const auto& [name, resource] : session.environment().resources) {
    const auto* variable = dynamic_cast<const Variable*>(resource.get());
    if (variable == nullptr || !variable->is_initialized()) continue;
    holders.emplace(&variable->Read(variable->dtype()).buffer(), name);
  }
  Reply reply;
  reply.WriteNumber(checkpoint->used.size());
  for (const std::string& name : checkpoint->used) {
    const Tensor& tensor = checkpoint->tensors[name];
    reply.WriteBytes(name).WriteValue(tensor).WriteBytes(holders[&tensor.buffer()]);
  }
  return reply.address();
}

// Reply: for a node that makes a variable, of either generation, a handle to it, its name, and
// whether it has a value.
Address VariableOf(Session& session, int node_id) {
  const Operation& node = *session.graph().operation(node_id);
  Tensor handle;
  RunKernel({*node.bound(), node.name(), session.environment(), {}, {&handle, 1}});
  const auto& variable = handle.object<Variable>("a variable");
  Reply reply;
  reply.WriteValue(handle).WriteBytes(variable.name());
  return reply.WriteNumber(variable.is_initialized() ? 1 : 0).address();
}

bool IsCustomOp(const std::string& name) {
  const OpEntry* op = OpRegistry::Global().Find(name);
  return op != nullptr && op->is_custom;
}

bool IsPlainCall(Operation& node) { return CallKindOf(node) == CallKind::kCall; }

// Request: the calls.
std::shared_ptr<Graph> OpenGraphCalls(Graph& graph) {
  return OpenCalls(graph, Request().ReadOperations(graph));
}

std::shared_ptr<Session> ShareSession(Session& session, Graph& copy) {
  return std::make_shared<Session>(copy.shared_from_this(), session);
}

}  // namespace

EMSCRIPTEN_BINDINGS(models) {
  using emscripten::function;

  function("importModelGraph", kGuarded<ImportModelGraph>);
  function("addFile", kGuarded<AddFile>);
  function("openCheckpoint", kGuarded<OpenSessionCheckpoint>);
  function("closeCheckpoint", kGuarded<CloseSessionCheckpoint>);
  function("variableOf", kGuarded<VariableOf>);
  function("isCustomOp", kGuarded<IsCustomOp>);
  function("isPlainCall", IsPlainCall);
  function("openCalls", kGuarded<OpenGraphCalls>);
  function("shareSession", kGuarded<ShareSession>);
}

}  // namespace tensorloom::bindings
