#include "runtime/planner.h"

#include <map>
#include <set>

#include "runtime/passes/passes.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

[[noreturn]] void FailUnsupported(
    const std::map<std::string_view, std::vector<std::string_view>>& ops) {
  constexpr size_t kNodesListed = 3;
  std::vector<std::string> entries;
  for (const auto& [op, nodes] : ops) {
    const size_t listed = std::min(nodes.size(), kNodesListed);
    entries.push_back(
        StrCat(op, nodes.size() == 1 ? " (node '" : " (nodes '",
               StrJoin(std::span(nodes).first(listed), "', '"), "'",
               listed < nodes.size() ? StrCat(" and ", nodes.size() - listed, " more") : "", ")"));
  }
  Fail(Code::kUnimplemented,
       "The requested outputs need ops that are not supported: ", StrJoin(entries, ", "));
}

void Tidy(Plan& plan) {
  Simplify(plan);
  RemoveUnused(plan);
}

void Optimize(Plan& plan) {
  Tidy(plan);
  if (FoldShapes(plan)) Tidy(plan);
  if (plan.is_for_gpu) return;
  HoistSetup(plan);
  FindGelu(plan);
  FoldLayout(plan, Facts(plan, Trust::kDeclared));
  Tidy(plan);
  const Facts facts(plan, Trust::kDeclared);
  FoldScales(plan, facts);
  Tidy(plan);
  FuseLayerNorms(plan, facts);
  FuseProducts(plan, facts);
  FuseElementwise(plan, facts);
}

}  // namespace

Plan Planner::MakePlan(Graph& graph, const RunSpec& spec, bool for_gpu) {
  Plan plan = Lower(graph, spec, stateful_ops_);
  // A function's arguments are not checked.
  if (&graph == graph_.get()) {
    for (const Output feed : spec.feeds) plan.argument_shapes.push_back(feed.info().shape);
  }
  plan.is_for_gpu = for_gpu;
  RemoveUnused(plan);
  if (optimize_) Optimize(plan);
  if (for_gpu) KeepOnHost(plan);
  PlanLifetimes(plan);
  return plan;
}

std::shared_ptr<const Plan> Planner::PlanRun(const RunSpec& spec, bool for_gpu) {
  auto plan = std::make_shared<const Plan>(MakePlan(*graph_, spec, for_gpu));
  RequireSupported(*plan);
  return plan;
}

const Plan& Planner::PlanFunction(const FunctionAttr& function, bool for_gpu) {
  const Function& callee = graph_->library()->Instantiate(function);
  auto& plans = function_plans_[for_gpu ? 1 : 0];
  if (const auto found = plans.find(&callee); found != plans.end()) return found->second;
  Plan plan =
      MakePlan(*callee.body, {callee.arguments, callee.results, callee.control_results}, for_gpu);
  return plans.emplace(&callee, std::move(plan)).first->second;
}

void Planner::RequireSupported(const Plan& root) {
  std::map<std::string_view, std::vector<std::string_view>> unsupported;
  std::set<const Plan*> seen;
  std::vector<const Plan*> pending = {&root};
  while (!pending.empty()) {
    const Plan& plan = *pending.back();
    pending.pop_back();
    for (const Step& step : plan.steps) {
      if (step.kind == StepKind::kKernel && !step.bound->op().is_implemented()) {
        unsupported[step.bound->op().name()].push_back(step.name);
      }
      if (step.kind != StepKind::kControl) continue;
      for (const auto& [name, value] : step.bound->attrs()) {
        if (name.starts_with('_')) continue;
        for (const FunctionAttr& function : value.items().functions) {
          const Plan* callee = &PlanFunction(function, root.is_for_gpu);
          if (seen.insert(callee).second) pending.push_back(callee);
        }
      }
    }
  }
  if (!unsupported.empty()) FailUnsupported(unsupported);
}

}  // namespace tensorloom
