#include "autodiff/replayed_loop.h"

#include <map>

#include "autodiff/emit.h"

namespace tensorloom {
namespace {

// What holds in every iteration of each input that changes.
using Invariants = std::map<int, TensorInfo>;

Invariants DeclaredInvariants(Operation& node, const Function& body, const Values& inputs) {
  Invariants invariants;
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (IsLoopInvariant(body, i)) continue;
    TensorInfo& like = invariants[i] = node.output(i).info();
    if (!like.shape.has_rank()) like.shape = body.arguments[i].shape();
    if (IsHandle(like.dtype)) like.handle = HandleInfoOf(inputs[i]);
  }
  return invariants;
}

// Replays the body aside, and forgets each dimension that it may change. True if there was none.
bool Holds(Invariants& guesses, const Function& body, Values arguments, ReplayOptions options) {
  options.is_trial = true;
  FunctionBuilder trial(*CurrentGraph());
  const EmitterScope emitting(trial.emitter());
  for (const auto& [i, like] : guesses) arguments[i] = trial.AddArgument(like);
  const Values results = Replay(body, arguments, options);
  bool holds = true;
  for (auto& [i, like] : guesses) {
    Shape common = CommonShape(like.shape, results[i].shape());
    holds = holds && common == like.shape;
    like.shape = std::move(common);
  }
  return holds;
}

// A file's loop leaves the batch size open. Once it is known, the gradient need not save tensors
// for their shapes, or undo broadcasts that never happen.
void Tighten(Invariants& invariants, const Function& body, const Values& inputs,
             const ReplayOptions& options) {
  Invariants guesses = invariants;
  try {
    bool is_settled = true;
    for (auto& [i, like] : guesses) {
      like.shape = MergeShapes(like.shape, inputs[i].shape(), "A loop variable");
      is_settled = is_settled && like.shape == invariants[i].shape;
    }
    while (!is_settled) is_settled = Holds(guesses, body, inputs, options);
    for (auto& [i, like] : guesses)
      like.shape = MergeShapes(like.shape, invariants[i].shape, "A loop variable");
  } catch (const Error&) {
    // A body that does not fit the initial values may still never run.
    return;
  }
  invariants = std::move(guesses);
}

}  // namespace

ReplayedLoop::ReplayedLoop(Graph& graph, Operation& node, const Values& inputs,
                           const ReplayOptions& options, bool keeps_layout)
    : loop(graph), variables(inputs.size()) {
  GraphEmitter outer(graph);
  const EmitterScope outside(outer);
  const std::vector<const Function*> callees = CalleesOf(node);
  const Function& body = *callees[1];
  Values in_condition = inputs;
  Values in_body = inputs;
  Invariants invariants = DeclaredInvariants(node, body, inputs);
  if (!options.is_trial) Tighten(invariants, body, inputs, options);
  for (int i = 0; i < node.num_outputs(); ++i) {
    const auto like = invariants.find(i);
    const bool changes = like != invariants.end();
    if (!changes && !keeps_layout) continue;
    LoopBuilder::LoopVariable& variable =
        loop.AddVariable(changes ? like->second : inputs[i].output().info(), inputs[i]);
    in_condition[i] = variable.in_condition;
    in_body[i] = variable.next = variable.in_body;
    if (changes) variables[i] = &variable;
  }
  {
    const EmitterScope emitting(loop.condition().emitter());
    predicate = Replay(*callees[0], in_condition, options)[0];
  }
  const EmitterScope emitting(loop.body().emitter());
  const Values results = Replay(body, in_body, options);
  for (size_t i = 0; i < results.size(); ++i) {
    if (variables[i] != nullptr) variables[i]->next = loop.body().emitter().Capture(results[i]);
  }
}

}  // namespace tensorloom
