// Makes a session's plans, and holds what they share.
#pragma once

#include <map>
#include <tuple>

#include "framework/environment.h"
#include "graph/function_library.h"
#include "runtime/lowering.h"
#include "runtime/passes/narrow_calls.h"

namespace tensorloom {

// Absent until there is a GPU.
using PlanPolicy = std::optional<DevicePolicy>;

class Planner {
 public:
  Planner(std::shared_ptr<Graph> graph, bool optimize)
      : graph_(std::move(graph)), optimize_(optimize), state_(std::make_shared<State>()) {}
  // For another graph, with the same settings and state.
  Planner(std::shared_ptr<Graph> graph, const Planner& other)
      : graph_(std::move(graph)), optimize_(other.optimize_), state_(other.state_) {}

  // The steps of a run, from which plans are made. Throws UNIMPLEMENTED, listing them all, if they
  // or the functions that they call need ops we lack.
  Plan Draft(const RunSpec& spec, PlanPolicy policy);
  // For any feeds and variables.
  Plan PlanGeneric(Plan draft, PlanPolicy policy) const;
  // For feeds of the shapes and locations of these, and variables of the shapes that they declare.
  Plan PlanSpecialized(Plan draft, PlanPolicy policy, std::span<const Tensor> feeds) const;
  // Cached. `function` is an attribute of `caller`, an op in one of this planner's plans.
  const Plan& PlanFunction(const BoundOp& caller, const FunctionAttr& function, PlanPolicy policy);

  Graph& graph() const { return *graph_; }
  Environment& environment() { return state_->environment; }

 private:
  struct State {
    Environment environment;
    StatefulOps stateful_ops;
  };

  Plan LowerAndTidy(Graph& graph, const RunSpec& spec);
  void Finish(Plan& plan, std::span<const Location> arguments, bool results_are_read,
              const BoundOp* caller = nullptr) const;
  void RequireSupported(const Plan& root, PlanPolicy policy);

  std::shared_ptr<Graph> graph_;
  bool optimize_;
  std::shared_ptr<State> state_;
  // Also by whether the function is a loop's condition, and by which results are wanted.
  std::map<std::tuple<const Function*, PlanPolicy, bool, KeptOutputs>, Plan> function_plans_;
};

}  // namespace tensorloom
