#include "runtime/planner.h"

#include <map>
#include <set>

#include "base/edition.h"
#include "base/extra_code.h"
#include "runtime/passes/narrow_calls.h"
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
       "The requested outputs need ops that are not supported: ", StrJoin(entries, ", "),
       AdviceOnMissingOps());
}

void Tidy(Plan& plan) {
  Simplify(plan);
  RemoveUnused(plan);
}

// What one round makes constant can settle more.
void SettleShapes(Plan& plan) {
  constexpr int kMaxRounds = 8;
  for (int round = 0; round < kMaxRounds && FoldShapes(plan); ++round) Tidy(plan);
}

void Rewrite(Plan& plan, bool is_function) {
  if (has_extra_code && FindInt8Layers(plan)) Tidy(plan);
  SettleShapes(plan);
  HoistSetup(plan);
  if (has_extra_code && WidenHalves(plan, is_function)) Tidy(plan);
  FindGelu(plan);
  const Facts facts(plan, Trust::kDeclared);
  SplitFusedConvolutions(plan, facts);
  if (SinkTransposes(plan, facts)) {
    // The first round only cancels the transposes, which lie between a Pad and its convolution.
    FoldLayout(plan, Facts(plan, Trust::kDeclared));
    Tidy(plan);
  }
  FoldLayout(plan, facts);
  Tidy(plan);
}

void FoldAndFuse(Plan& plan, const Facts& facts) {
  FoldScales(plan, facts);
  FindActivations(plan);
  Tidy(plan);
  FuseAttention(plan);
  FuseLayerNorms(plan, facts);
  FuseProducts(plan, facts);
  FuseElementwise(plan, facts);
  PrepareWeights(plan, facts);
}

}  // namespace

Plan Planner::LowerAndTidy(Graph& graph, const RunSpec& spec) {
  Plan plan = Lower(graph, spec, state_->stateful_ops);
  RemoveUnused(plan, graph_->library().get());
  if (optimize_) Tidy(plan);
  return plan;
}

void Planner::Finish(Plan& plan, std::span<const Location> arguments, bool results_are_read,
                     const BoundOp* caller) const {
  if (optimize_) Rewrite(plan, caller != nullptr);
  if (optimize_ || plan.policy) {
    const Facts facts(plan, Trust::kDeclared);
    if (plan.policy) Place(plan, facts, arguments, {*graph_->library(), caller, results_are_read});
    if (optimize_) FoldAndFuse(plan, facts);
  }
  if (plan.policy) AddTransfers(plan, results_are_read);
  PlanLifetimes(plan);
}

Plan Planner::Draft(const RunSpec& spec, PlanPolicy policy) {
  Plan plan = LowerAndTidy(*graph_, spec);
  for (const Output feed : spec.feeds) plan.argument_shapes.push_back(feed.info().shape);
  RequireSupported(plan, policy);
  return plan;
}

Plan Planner::PlanGeneric(Plan draft, PlanPolicy policy) const {
  draft.policy = policy;
  Finish(draft, {}, false);
  return draft;
}

Plan Planner::PlanSpecialized(Plan draft, PlanPolicy policy, std::span<const Tensor> feeds) const {
  draft.policy = policy;
  std::vector<Location> locations;
  for (size_t i = 0; i < feeds.size(); ++i) {
    draft.argument_shapes[i] = feeds[i].shape();
    locations.push_back(feeds[i].is_on_device() ? Location::kGpu : Location::kHost);
  }
  if (optimize_) AssumeVariableShapes(draft);
  Finish(draft, locations, false);
  return draft;
}

const Plan& Planner::PlanFunction(const BoundOp& caller, const FunctionAttr& function,
                                  PlanPolicy policy) {
  const Function& callee = graph_->library()->Instantiate(function);
  const bool is_condition = IsCondition(caller, function);
  const std::tuple key(&callee, policy, is_condition, KeptOutputsOf(caller));
  if (const auto found = function_plans_.find(key); found != function_plans_.end()) {
    return found->second;
  }
  Plan plan = LowerAndTidy(*callee.body, PartToRun(caller, callee, is_condition));
  plan.policy = policy;
  Finish(plan, {}, is_condition, &caller);
  return function_plans_.emplace(key, std::move(plan)).first->second;
}

void Planner::RequireSupported(const Plan& root, PlanPolicy policy) {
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
          const Plan* callee = &PlanFunction(*step.bound, function, policy);
          if (seen.insert(callee).second) pending.push_back(callee);
        }
      }
    }
  }
  if (!unsupported.empty()) FailUnsupported(unsupported);
}

}  // namespace tensorloom
