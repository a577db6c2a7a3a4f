#include "autodiff/replay.h"

#include <unordered_set>

#include "autodiff/custom_gradient.h"
#include "autodiff/replay_backward.h"
#include "autodiff/replayed_loop.h"
#include "autodiff/tape.h"
#include "autodiff/undecided_branches.h"
#include "framework/variable.h"

namespace tensorloom {
namespace {

// Replaying a call uses the C++ stack.
constexpr int kMaxDepth = 48;

// Without what refers to the node's own graph, such as colocation, or belongs to a newer
// TensorFlow.
Attrs PortableAttrs(const Operation& node) {
  Attrs attrs;
  for (const auto& [name, value] : node.attrs()) {
    const bool is_flag = name.starts_with('_') && value.kind() == AttrKind::kBool;
    if (is_flag || node.entry().signature().FindAttr(name) != nullptr) attrs.Set(name, value);
  }
  return attrs;
}

bool CreatesResource(Operation& node) {
  return node.inputs().empty() && node.num_outputs() == 1 && node.entry().signature().is_stateful &&
         (node.output(0).dtype() == DType::kResource || node.bound()->is_ref_output(0));
}

// What chooses a branch, or null if only a run can tell.
const Tensor* KnownSelector(const Value& value) {
  if (value.is_symbolic()) return value.output().op->type() == "Const" ? value.constant() : nullptr;
  if (value.constant() == nullptr) {
    Fail(Code::kFailedPrecondition,
         "A condition is on the GPU, and a tape cannot wait for it. Trace the step, and call its "
         "runAsync()");
  }
  return value.constant();
}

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
      outputs = Apply(node, inputs);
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
    for (const Operation* node : nodes) {
      if (IsRepeatable(*node) || unrepeatable_.insert(node).second) continue;
      Fail(Code::kUnimplemented, "Op ", node->type(), " (node '", node->name(),
           "') serves several results of a first-generation conditional, so it cannot be traced");
    }
    const Operation& first = *nodes[0];
    TL_REQUIRE(IsSwitch(first), "Node '", merge.name(), "' is not the end of a conditional");
    const ReplayOptions deeper = Deeper();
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

  Values Apply(Operation& node, const Values& inputs) {
    const std::string_view type = node.type();
    if (type == "Identity" || type == "RefIdentity" || type == "NoOp" ||
        type == "PlaceholderWithDefault") {
      return inputs;
    }
    if (type == "IdentityN") return ApplyIdentityN(node, inputs);
    if (IsSwitch(node)) {
      Values outputs(2);
      outputs[decisions_.at(&PredicateOf(node).info()) ? 1 : 0] = inputs[0];
      return outputs;
    }
    if (const CallKind kind = CallKindOf(node); kind != CallKind::kNone) {
      return kind == CallKind::kWhile ? ApplyLoop(node, inputs) : ApplyBranch(node, kind, inputs);
    }
    if (CreatesResource(node)) {
      if (const Value resource = FindResource(node)) return {resource};
    }
    for (int i = 0; i < node.bound()->num_inputs(); ++i) {
      if (!node.bound()->is_ref_input(i)) continue;
      Fail(Code::kUnimplemented, "Op ", type, " (node '", node.name(),
           "') takes a first-generation reference, so it cannot be differentiated or traced");
    }
    return target_ != nullptr ? AddNode(node, inputs) : Compute(node, inputs);
  }

  Values Compute(const Operation& node, const Values& inputs) const {
    std::vector<Tensor> input_tensors;
    input_tensors.reserve(inputs.size());
    for (const Value& input : inputs) input_tensors.push_back(input.tensor());
    std::vector<Tensor> output_tensors(node.num_outputs());
    Environment none;
    options_.run({*node.bound(), node.name(),
                  options_.environment != nullptr ? *options_.environment : none, input_tensors,
                  output_tensors});
    Values outputs(output_tensors.begin(), output_tensors.end());
    Tape::RecordOnAll(node.bound(), inputs, outputs);
    return outputs;
  }

  Values AddNode(Operation& node, const Values& inputs) const {
    TL_REQUIRE(node.type() != "Placeholder", "You must feed a value for placeholder tensor '",
               node.name(), "'");
    Values outputs = GraphEmitter(*target_).Emit(node.entry(), inputs, PortableAttrs(node));
    for (int i = 0; i < node.num_outputs(); ++i) {
      target_->RefineShape(outputs[i].output(), node.output(i).shape());
    }
    return outputs;
  }

  // The very variable or table that a session would use, if that is known.
  Value FindResource(const Operation& node) const {
    const auto& captured = function_.body->captured_variables();
    const auto found = captured.find(std::string(node.attrs().GetStringOr("shared_name", "")));
    if (found == captured.end() && options_.environment == nullptr) return {};
    const Tensor handle = found != captured.end() ? Tensor::Handle(DType::kResource, found->second)
                                                  : Compute(node, {})[0].tensor();
    auto& resource = handle.object<Object>("a resource");
    if (target_ == nullptr || dynamic_cast<Variable*>(&resource) != nullptr) return handle;
    return FunctionBuilder::OutermostOf(*target_).CaptureResource(
        resource, node.name(), node.entry(), PortableAttrs(node));
  }

  Values ApplyIdentityN(Operation& node, const Values& inputs) const {
    const auto& custom = node.bound()->State<CustomGradient>();
    if (!custom.backward) return inputs;
    const auto split = inputs.begin() + custom.num_outputs;
    Values outputs = WithCustomGradient({inputs.begin(), split}, {split, inputs.end()},
                                        [&node, source = function_.body, forward = bindings_,
                                         run = options_.run](const Values& upstream) {
                                          return ReplayBackward(node, *forward, upstream,
                                                                {.has_effects = false, .run = run});
                                        });
    outputs.insert(outputs.end(), split, inputs.end());
    return outputs;
  }

  ReplayOptions Deeper() const {
    ReplayOptions deeper = options_;
    ++deeper.depth;
    return deeper;
  }

  Values ApplyBranch(Operation& node, CallKind kind, const Values& inputs) const {
    const std::vector<const Function*> callees = CalleesOf(node);
    if (kind == CallKind::kCall) return Replay(*callees[0], inputs, Deeper());
    const Values arguments(inputs.begin() + 1, inputs.end());
    if (const Tensor* selector = KnownSelector(inputs[0])) {
      const auto index = static_cast<uint64_t>(
          kind == CallKind::kIf ? int64_t{!IsTrue(*selector)} : selector->ToInt("branch_index"));
      // The last branch is the default.
      return Replay(*callees[std::min<uint64_t>(index, callees.size() - 1)], arguments, Deeper());
    }
    BranchBuilder builder(*target_, kind, static_cast<int>(callees.size()));
    std::vector<Values> results;
    for (int i = 0; i < builder.num_branches(); ++i) {
      const EmitterScope emitting(builder.branch(i).emitter());
      results.push_back(Replay(*callees[i], arguments, Deeper()));
    }
    return builder.Finish(inputs[0], results);
  }

  Values ApplyLoop(Operation& node, Values values) const {
    if (target_ == nullptr) {
      const std::vector<const Function*> callees = CalleesOf(node);
      while (IsTrue(*KnownSelector(Replay(*callees[0], values, Deeper())[0]))) {
        values = Replay(*callees[1], values, Deeper());
      }
      return values;
    }
    ReplayedLoop replayed(node, values, Deeper());
    replayed.loop.Finish(replayed.predicate);
    for (size_t i = 0; i < values.size(); ++i) {
      if (replayed.variables[i] != nullptr) values[i] = replayed.variables[i]->final;
    }
    return values;
  }

  const Function& function_;
  const ReplayOptions& options_;
  Graph* const target_;
  const std::shared_ptr<Bindings> bindings_ = std::make_shared<Bindings>();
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
