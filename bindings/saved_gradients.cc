// The custom gradients of a SavedModel. Its object graph, which JavaScript reads, describes them.
#include <emscripten/bind.h>

#include "base/wire_reader.h"
#include "graph/function_library.h"
#include "proto/graph.pb.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

// Reply: a list of each one's name and function.
Address RegisteredGradients(Graph& graph) {
  using tensorflow::RegisteredGradient;
  const std::vector<std::string_view> registered =
      WireMessage(graph.library()->other_fields())
          .List(tensorflow::FunctionDefLibrary::kRegisteredGradientsFieldNumber);
  Reply reply;
  reply.WriteNumber(registered.size());
  for (const std::string_view encoded : registered) {
    const WireMessage gradient(encoded);
    reply.WriteBytes(gradient.Bytes(RegisteredGradient::kRegisteredOpTypeFieldNumber));
    reply.WriteBytes(gradient.Bytes(RegisteredGradient::kGradientFuncFieldNumber));
  }
  return reply.address();
}

// Request: the name, the function, a list of captures, a list of part counts.
void AddSavedGradient(Graph& graph) {
  Request request;
  const std::string name(request.ReadBytes());
  auto saved = std::make_shared<SavedGradient>();
  saved->graph = graph.shared_from_this();
  saved->function = request.ReadBytes();
  saved->captures.resize(request.ReadInt());
  for (SavedGradient::Capture& capture : saved->captures) {
    capture.function = request.ReadBytes();
    capture.tensor = request.ReadBytes();
  }
  saved->num_parts.resize(request.ReadInt());
  for (int& count : saved->num_parts) count = static_cast<int>(request.ReadInt());
  graph.library()->saved_gradients()[name] = std::move(saved);
}

}  // namespace

EMSCRIPTEN_BINDINGS(saved_gradients) {
  emscripten::function("registeredGradients", kGuarded<RegisteredGradients>);
  emscripten::function("addSavedGradient", kGuarded<AddSavedGradient>);
}

}  // namespace tensorloom::bindings
