// Replaying a graph, and the order of its effects.
#include <emscripten/bind.h>

#include "autodiff/replay.h"
#include "mode_scope.h"
#include "runtime/gpu/placement.h"
#include "runtime/session.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

// Request: feeds, fetches, targets, the fed values. Reply: the fetched ones.
Address ReplayGraph(Graph& graph, Address target, ReplayOptions options) {
  if (IsAnythingOnGpu()) options.run = RunFollowingInputs;
  Request request;
  const Function function{.name = "",
                          .body = graph.shared_from_this(),
                          .arguments = request.ReadOutputs(),
                          .results = request.ReadOutputs(),
                          .control_results = request.ReadOperations(graph)};
  const Values arguments = request.ReadValues();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Output feed = function.arguments[i];
    TL_REQUIRE(
        arguments[i].dtype() == feed.dtype() && arguments[i].shape().IsCompatibleWith(feed.shape()),
        "Cannot feed ", arguments[i].dtype(), arguments[i].shape(), " to '", feed.name(),
        "', which is ", feed.dtype(), feed.shape());
  }
  const ModeScope mode(reinterpret_cast<Graph*>(target));
  const Values results = Inline(function, arguments, options);
  return Reply().WriteValues(results).address();
}

// `target` is the graph to add to, or 0 for eager mode.
Address ReplayRun(std::shared_ptr<Session> session, Address target, double timeout_in_ms) {
  using Clock = std::chrono::steady_clock;
  ReplayOptions options{.environment = &session->environment()};
  const std::chrono::duration<double, std::milli> timeout(timeout_in_ms);
  // A longer one, or an infinite one, could overflow the clock.
  if (timeout < std::chrono::years(100))
    options.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout);
  return ReplayGraph(session->graph(), target, options);
}

Address Evaluate(Graph& graph) { return ReplayGraph(graph, 0, {.has_effects = false}); }

void KeepProgramOrder(Graph& graph) { graph.KeepProgramOrder(); }

// Reply: a list of the last stateful node, if there is one.
Address LastEffect(Graph& graph) {
  Operation* last = graph.last_stateful_operation();
  return Reply().WriteOperations({&last, last != nullptr ? 1U : 0U}).address();
}

}  // namespace

EMSCRIPTEN_BINDINGS(functions) {
  emscripten::function("replay", kGuarded<ReplayRun>);
  emscripten::function("evaluate", kGuarded<Evaluate>);
  emscripten::function("keepProgramOrder", KeepProgramOrder);
  emscripten::function("lastEffect", kGuarded<LastEffect>);
}

}  // namespace tensorloom::bindings
