// Builds a function's body inside another graph. What the body uses of the graphs around it becomes
// its arguments.
#pragma once

#include <functional>
#include <unordered_map>

#include "autodiff/value.h"

namespace tensorloom {

class FunctionBuilder {
 public:
  // The body keeps program order.
  explicit FunctionBuilder(Graph& outer);
  FunctionBuilder(const FunctionBuilder&) = delete;
  FunctionBuilder& operator=(const FunctionBuilder&) = delete;
  ~FunctionBuilder();

  // Null unless the graph is a body that is being built.
  static FunctionBuilder* Of(const Graph& graph);
  // The graph around all the bodies that this one is inside, or itself.
  static Graph& OutermostOf(Graph& graph);

  Graph& graph() const { return *body_; }
  GraphEmitter& emitter() { return emitter_; }
  bool is_stateful() const { return body_->last_stateful_operation() != nullptr; }

  Output AddArgument(const TensorInfo& like);
  // What stands in the body for a variable, or for a value of a graph around it.
  Output Capture(const Value& value);
  // The values of the outer graph that the body uses.
  const std::vector<Output>& captured() const { return captured_; }

  // Adds the function to the library. It takes `arguments`, and then `captures`: values of the
  // outer graph, among which are all those that it uses.
  FunctionAttr Finish(std::string name, std::vector<Output> arguments,
                      std::span<const Output> captures, std::vector<Output> results);

  // If set, it is asked first what stands for a value of another graph, and may answer null.
  std::function<Output(Output)> resolve;

 private:
  Output ArgumentFor(Output outer_value);

  std::shared_ptr<Graph> outer_;
  std::shared_ptr<Graph> body_;
  GraphEmitter emitter_;
  std::vector<Output> captured_;
  // By identity, for the arguments and for everything else that has been captured.
  std::unordered_map<const void*, Output> arguments_;
  std::unordered_map<const void*, Output> stand_ins_;
};

}  // namespace tensorloom
