// Tapes and gradients. These are plain exports, since a training step makes several.
#include <emscripten.h>

#include "autodiff/tape.h"
#include "gradient_wire.h"
#include "handles.h"
#include "mode_scope.h"

namespace tensorloom::bindings {
namespace {

// Counted, since a JavaScript gradient could dispose the tape that calls it.
struct SharedTape : RefCounted {
  SharedTape(bool is_persistent, std::shared_ptr<Graph> graph)
      : tape(is_persistent, std::move(graph)) {}

  Tape tape;
};

GradientRequest ReadGradientRequest(Request& request) {
  return {.targets = request.ReadValues(),
          .upstream = ReadGradients(request),
          .sources = request.ReadValues()};
}

Address ReplyWith(const Gradients& gradients) {
  Reply reply;
  return WriteGradients(reply, gradients).address();
}

}  // namespace

// `graph` is null for an eager tape.
extern "C" EMSCRIPTEN_KEEPALIVE SharedTape* tl_new_tape(bool is_persistent, Graph* graph) {
  return Guard([&] {
    const auto shared =
        MakeRef<SharedTape>(is_persistent, graph != nullptr ? graph->shared_from_this() : nullptr);
    shared->Retain();
    return shared.get();
  });
}

extern "C" EMSCRIPTEN_KEEPALIVE void tl_delete_tape(const SharedTape* shared) { shared->Release(); }

extern "C" EMSCRIPTEN_KEEPALIVE void tl_set_recording(SharedTape* shared, bool is_recording) {
  Guard([&] { is_recording ? shared->tape.Start() : shared->tape.Stop(); });
}

// Request: the values.
extern "C" EMSCRIPTEN_KEEPALIVE void tl_watch(SharedTape* shared) {
  Guard([&] {
    for (const Value& value : Request().ReadValues()) shared->tape.Watch(value);
  });
}

// Request: values.
extern "C" EMSCRIPTEN_KEEPALIVE bool tl_is_watched() {
  return Guard([] { return Tape::AnyWatches(Request().ReadValues()); });
}

// Request: gradients. Reply: a list of their sum. `graph` is null in eager mode.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_sum_gradients(Graph* graph) {
  return Guard([&] {
    const ModeScope mode(graph);
    Request request;
    return ReplyWith({SumGradients(ReadGradients(request))});
  });
}

// Request: targets, their upstream gradients, sources. Reply: the gradients.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_tape_gradients(SharedTape* shared) {
  return Guard([&] {
    const Ref<SharedTape> keep_alive(shared);
    const ModeScope eager(nullptr);
    Request request;
    return ReplyWith(shared->tape.Differentiate(ReadGradientRequest(request)));
  });
}

// Request: targets, their upstream gradients, sources, a name scope. Reply: the gradients.
extern "C" EMSCRIPTEN_KEEPALIVE Address tl_add_gradients(Graph* graph) {
  return Guard([&] {
    const std::shared_ptr<Graph> keep_alive = graph->shared_from_this();
    Request request;
    GradientRequest gradient_request = ReadGradientRequest(request);
    const std::string scope(request.ReadBytes());
    return ReplyWith(AddGradients(*graph, std::move(gradient_request), scope));
  });
}

}  // namespace tensorloom::bindings
