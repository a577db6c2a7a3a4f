#include "autodiff/replay.h"

#include <unordered_set>

#include "autodiff/control_builder.h"
#include "autodiff/emit.h"
#include "autodiff/replay_node.h"
#include "autodiff/undecided_branches.h"
#include "graph/function_call.h"

namespace tensorloom {
namespace {

// Replaying a call uses the C++ stack.
constexpr int kMaxDepth = 48;

class Replayer {
 public:
  Replayer(const Function& function, const ReplayOptions& options)
      : function_(function), options_(options), target_(CurrentGraph()) {
    if (options.depth > kMaxDepth) {
      Fail(Code::kResourceExhausted, "Function calls that are differentiated or traced are nested ",
           "more than ", kMaxDepth, " deep");
    }
  }

  Values Run(const Values& arguments) {
    RequireTimeLeft();
    for (size_t i = 0; i < arguments.size(); ++i) Bind(function_.arguments[i], arguments[i]);
    Function pure;
    if (!options_.has_effects)
      pure = {"", function_.body, function_.arguments, function_.results, {}};
    const std::vector<Operation*> nodes =
        NodesToRun(options_.has_effects ? function_ : pure, options_.has_effects);
    for (const Operation* node : nodes) RequireReplayable(*node);
    for (Operation* node : nodes) Visit(*node);
    for (const Operation* effect : function_.control_results) {
      TL_REQUIRE(!undecided_.Contains(*effect), "Node '", effect->name(),
                 "' is on a branch that may not be taken");
    }
    return ValuesOf(function_.results);
  }

 private:
  Values ValuesOf(const std::vector<Output>& sources) {
    Values values;
    for (const Output source : sources) {
      TL_REQUIRE(values.emplace_back(ValueOf(source)), "Tensor '", source.name(),
                 "' is on a branch that ", target_ != nullptr ? "may not be" : "was not", " taken");
    }
    return values;
  }

  void RequireTimeLeft() const {
    if (!options_.deadline || std::chrono::steady_clock::now() <= *options_.deadline) return;
    Fail(Code::kDeadlineExceeded, "The run took more than its timeoutInMs");
  }

  void RequireReplayable(const Operation& node) const {
    const std::string_view type = node.type();
    if (type == "Enter" || type == "RefEnter") {
      Fail(Code::kUnimplemented, "Node '", node.name(),
           "' is part of a first-generation loop, which cannot be differentiated or traced. "
           "Export the model with TensorFlow 2, whose While loops can");
    }
    // Only control inputs tie a constant to its branch.
    if (IsSwitch(node) && !options_.has_effects) {
      Fail(Code::kUnimplemented, "Node '", node.name(),
           "' is part of a first-generation conditional, which is not supported here");
    }
    if (!node.entry().is_implemented() && CallKindOf(node) == CallKind::kNone) {
      Fail(Code::kUnimplemented, "Op ", type, " (node '", node.name(), "') is not supported");
    }
  }

  // An argument takes the place of what its node computes.
  void Bind(Output source, const Value& value) {
    if (!value) return;
    const bool is_symbolic = value.is_symbolic();
    bindings_->try_emplace(&source.info(), source, is_symbolic ? Value() : value,
                           is_symbolic ? value.output() : Output());
  }

  Value ValueOf(Output source) {
    const auto found = bindings_->find(&source.info());
    if (found == bindings_->end()) return {};
    Binding& binding = found->second;
    if (target_ != nullptr && binding.symbolic) {
      binding.symbolic = GraphEmitter(*target_).Capture(binding.symbolic);
    }
    const Value value = binding.value();
    const bool is_reference = value.dtype() != source.dtype();
    return is_reference ? Emit("ReadVariableOp", {value}, {{"dtype", source.dtype()}}) : value;
  }

  void Visit(Operation& node) {
    RequireTimeLeft();
    std::vector<Output> alive;
    for (const Output input : node.inputs()) {
      if (bindings_->contains(&input.info()) || undecided_.Contains(*input.op))
        alive.push_back(input);
    }
    if (IsMerge(node) ? alive.empty()
                      : alive.size() < node.inputs().size() || HasDeadControl(node)) {
      dead_.insert(&node);
      return;
    }
    Values outputs;
    if (undecided_.Feeds(node) || (IsSwitch(node) && !Decide(node))) {
      if (!undecided_.Add(node, alive)) outputs = AddConditional(node);
    } else if (IsMerge(node)) {
      outputs = {ValueOf(alive[0]),
                 IntScalar(std::ranges::find(node.inputs(), alive[0]) - node.inputs().begin())};
    } else {
      Values inputs;
      inputs.reserve(alive.size());
      for (const Output input : alive) inputs.push_back(ValueOf(input));
      outputs = IsSwitch(node) ? ApplySwitch(node, inputs[0]) : ReplayNode(node, inputs, frame_);
    }
    for (size_t i = 0; i < outputs.size(); ++i) Bind(node.output(static_cast<int>(i)), outputs[i]);
  }

  // Whether the Switch's way is known, and so in `decisions_`.
  bool Decide(const Operation& node) {
    const void* key = &PredicateOf(node).info();
    if (decisions_.contains(key)) return true;
    const Value predicate = ValueOf(node.inputs()[1]);
    const Tensor* known = KnownSelector(predicate);
    if (known != nullptr) decisions_[key] = known->scalar<bool>("The predicate");
    return known != nullptr;
  }

  // An If that computes what the Merge does: each branch replays its nodes with the way decided.
  Values AddConditional(Operation& merge) {
    const std::vector<Operation*> nodes = undecided_.LeadingTo(merge);
    for (Operation* node : nodes) {
      if (FindUnrepeatable(*node) == nullptr || unrepeatable_.insert(node).second) continue;
      Fail(Code::kUnimplemented, "Op ", node->type(), " (node '", node->name(),
           "') serves several results of a first-generation conditional, so it cannot be traced");
    }
    const Operation& first = *nodes[0];
    TL_REQUIRE(IsSwitch(first), "Node '", merge.name(), "' is not the end of a conditional");
    const ReplayOptions deeper = frame_.Deeper();
    BranchBuilder builder(*target_, CallKind::kIf, 2);
    std::vector<Values> results;
    for (const int index : {0, 1}) {
      const EmitterScope emitting(builder.branch(index).emitter());
      Replayer branch(function_, deeper);
      *branch.bindings_ = *bindings_;
      branch.dead_ = dead_;
      branch.decisions_ = decisions_;
      branch.decisions_[&PredicateOf(first).info()] = index == 0;
      for (Operation* node : nodes) branch.Visit(*node);
      results.push_back(branch.ValuesOf({merge.output(0), merge.output(1)}));
    }
    return builder.Finish(ValueOf(first.inputs()[1]), results);
  }

  bool HasDeadControl(const Operation& node) const {
    return std::any_of(node.control_inputs().begin(), node.control_inputs().end(),
                       [this](const Operation* control) { return dead_.contains(control); });
  }

  Values ApplySwitch(const Operation& node, const Value& input) const {
    Values outputs(2);
    outputs[decisions_.at(&PredicateOf(node).info()) ? 1 : 0] = input;
    return outputs;
  }

  const Function& function_;
  const ReplayOptions& options_;
  Graph* const target_;
  const std::shared_ptr<Bindings> bindings_ = std::make_shared<Bindings>();
  const ReplayFrame frame_{function_, options_, bindings_};
  // The rest serves first-generation conditionals.
  std::unordered_set<const Operation*> dead_;
  // By the predicate's identity.
  std::unordered_map<const void*, bool> decisions_;
  UndecidedBranches undecided_;
  // Those that an If already holds.
  std::unordered_set<const Operation*> unrepeatable_;
};

}  // namespace

Values Replay(const Function& function, const Values& arguments, const ReplayOptions& options) {
  return Replayer(function, options).Run(arguments);
}

Values Inline(const Function& function, const Values& arguments, const ReplayOptions& options) {
  Graph* graph = CurrentGraph();
  if (graph == nullptr || graph->keeps_program_order()) return Replay(function, arguments, options);
  BranchBuilder call(*graph, CallKind::kCall, 1);
  const EmitterScope emitting(call.branch(0).emitter());
  return call.Finish({}, {Replay(function, arguments, options)});
}

}  // namespace tensorloom
