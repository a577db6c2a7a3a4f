// Replaying a graph, and building conditionals and loops.
#include <emscripten/bind.h>

#include "autodiff/control_builder.h"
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

std::shared_ptr<BranchBuilder> NewIf(Graph& outer) {
  return std::make_shared<BranchBuilder>(outer, CallKind::kIf, 2);
}

std::shared_ptr<Graph> BranchGraph(BranchBuilder& builder, int index) {
  return builder.branch(index).graph().shared_from_this();
}

// Request: the predicate, each branch's results. Reply: the outputs.
Address FinishIf(BranchBuilder& builder) {
  Request request;
  const Value predicate = request.ReadValue();
  const std::vector<Values> results = {request.ReadValues(), request.ReadValues()};
  const Values outputs = builder.Finish(predicate, results);
  return Reply().WriteValues(outputs).address();
}

std::shared_ptr<LoopBuilder> NewLoop(Graph& outer) { return std::make_shared<LoopBuilder>(outer); }

// The condition's, then the body's.
std::shared_ptr<Graph> LoopGraph(LoopBuilder& loop, int index) {
  return (index == 0 ? loop.condition() : loop.body()).graph().shared_from_this();
}

// Request: the initial value, the shape in every iteration. Reply: the value in both graphs.
Address AddLoopVariable(LoopBuilder& loop) {
  Request request;
  const Value initial = request.ReadValue();
  TensorInfo like = initial.output().info();
  like.shape = request.ReadShape();
  const LoopBuilder::LoopVariable& variable = loop.AddVariable(like, initial);
  return Reply().WriteValue(variable.in_condition).WriteValue(variable.in_body).address();
}

// Request: the predicate, the next values. Reply: the final ones.
Address FinishLoop(LoopBuilder& loop) {
  Request request;
  const Value predicate = request.ReadValue();
  Values values = request.ReadValues();
  for (size_t i = 0; i < values.size(); ++i) loop.variables().at(i).next = values[i];
  loop.Finish(predicate);
  for (size_t i = 0; i < values.size(); ++i) values[i] = loop.variables()[i].final;
  return Reply().WriteValues(values).address();
}

void KeepProgramOrder(Graph& graph) { graph.KeepProgramOrder(); }

// Reply: a list of the last stateful node, if there is one.
Address LastEffect(Graph& graph) {
  Operation* last = graph.last_stateful_operation();
  return Reply().WriteOperations({&last, last != nullptr ? 1U : 0U}).address();
}

}  // namespace

EMSCRIPTEN_BINDINGS(functions) {
  using emscripten::class_;

  emscripten::function("replay", kGuarded<ReplayRun>);
  emscripten::function("evaluate", kGuarded<Evaluate>);
  emscripten::function("keepProgramOrder", KeepProgramOrder);
  emscripten::function("lastEffect", kGuarded<LastEffect>);

  class_<BranchBuilder>("IfBuilder")
      .smart_ptr<std::shared_ptr<BranchBuilder>>("IfBuilderPointer")
      .class_function("create", kGuarded<NewIf>)
      .function("graph", BranchGraph)
      .function("finish", kGuarded<FinishIf>);

  class_<LoopBuilder>("LoopBuilder")
      .smart_ptr<std::shared_ptr<LoopBuilder>>("LoopBuilderPointer")
      .class_function("create", kGuarded<NewLoop>)
      .function("graph", LoopGraph)
      .function("addVariable", kGuarded<AddLoopVariable>)
      .function("finish", kGuarded<FinishLoop>);
}

}  // namespace tensorloom::bindings
