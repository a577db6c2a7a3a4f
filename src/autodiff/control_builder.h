// Adds conditionals and loops to a graph, as TensorFlow's If, Case and While over new functions.
#pragma once

#include <deque>

#include "autodiff/function_builder.h"
#include "graph/function_call.h"

namespace tensorloom {

// A call is a conditional with one branch.
class BranchBuilder {
 public:
  struct Argument {
    Values by_branch;
    // For the caller to set.
    Value input;
  };

  BranchBuilder(Graph& outer, CallKind kind, int num_branches);

  FunctionBuilder& branch(int index) { return branches_[index]; }
  int num_branches() const { return static_cast<int>(branches_.size()); }

  // An input that comes before those that the branches capture. The reference stays valid.
  Argument& AddArgument(const TensorInfo& like, Value input = {});

  // Adds the node, given each branch's results. A call has no selector. If a node is `extended`,
  // it takes the new one's place: its inputs and outputs must be the first of these.
  Values Finish(const Value& selector, const std::vector<Values>& results,
                Operation* extended = nullptr);

 private:
  GraphEmitter outer_;
  CallKind kind_;
  std::deque<FunctionBuilder> branches_;
  std::deque<Argument> arguments_;
};

class LoopBuilder {
 public:
  struct LoopVariable {
    // Its value as an iteration begins.
    Value in_condition;
    Value in_body;
    // For the caller to set. `next` is of the body.
    Value initial;
    Value next;
    // After `Finish`.
    Value final;
  };

  explicit LoopBuilder(Graph& outer) : outer_(outer), condition_(outer), body_(outer) {}

  FunctionBuilder& condition() { return condition_; }
  FunctionBuilder& body() { return body_; }

  // `like` holds in every iteration. The reference stays valid.
  LoopVariable& AddVariable(const TensorInfo& like, Value initial = {});
  std::deque<LoopVariable>& variables() { return variables_; }

  // Adds the node, given the condition's result. `extended` is as for a BranchBuilder.
  void Finish(const Value& predicate, Operation* extended = nullptr);

 private:
  GraphEmitter outer_;
  FunctionBuilder condition_;
  FunctionBuilder body_;
  std::deque<LoopVariable> variables_;
};

}  // namespace tensorloom
