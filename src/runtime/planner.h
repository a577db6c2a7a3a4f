// Makes a session's plans, and holds what they share.
#pragma once

#include "framework/environment.h"
#include "graph/function_library.h"
#include "runtime/lowering.h"

namespace tensorloom {

class Planner {
 public:
  Planner(std::shared_ptr<Graph> graph, bool optimize)
      : graph_(std::move(graph)), optimize_(optimize) {}

  // Throws UNIMPLEMENTED, listing them all, if it or a function that it calls needs ops we lack.
  std::shared_ptr<const Plan> PlanRun(const RunSpec& spec, bool for_gpu);
  // Cached. `function` is an attribute of a step of one of this planner's plans.
  const Plan& PlanFunction(const FunctionAttr& function, bool for_gpu);

  Graph& graph() const { return *graph_; }
  Environment& environment() { return environment_; }

 private:
  Plan MakePlan(Graph& graph, const RunSpec& spec, bool for_gpu);
  void RequireSupported(const Plan& root);

  std::shared_ptr<Graph> graph_;
  bool optimize_;
  Environment environment_;
  StatefulOps stateful_ops_;
  // For the CPU, and for the GPU.
  std::unordered_map<const Function*, Plan> function_plans_[2];
};

}  // namespace tensorloom
