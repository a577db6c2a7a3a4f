#include "autodiff/replay.h"

#include "autodiff/custom_gradient.h"
#include "autodiff/tape.h"
#include "framework/variable.h"

namespace tensorloom {
namespace {

// Replaying a call uses the C++ stack.
constexpr int kMaxDepth = 48;

// A value that does not keep its graph alive, so that a node's custom gradient can hold it.
struct Binding {
  Output source;
  Value eager;
  Output symbolic;

  Value value() const { return symbolic ? Value(symbolic) : eager; }
};

// By the source's identity. A dead value of first-generation control flow has no binding.
using Bindings = std::unordered_map<const void*, Binding>;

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

// A custom gradient is written in terms of its own graph. So it adds its nodes there, once, and
// those are replayed on the values of the forward pass.
Gradients ReplayBackward(Operation& node, const Bindings& forward, const Values& upstream,
                         ReplayOptions options) {
  auto& custom = node.bound()->State<CustomGradient>();
  if (custom.traced_upstream.empty()) {
    GraphEmitter emitter(node.graph());
    const EmitterScope emitting(emitter);
    Values placeholders;
    for (int i = 0; i < custom.num_outputs; ++i) {
      const Output like = node.output(i);
      placeholders.push_back(
          Emit("Placeholder", {}, {{"dtype", like.dtype()}, {"shape", like.shape()}}));
    }
    custom.traced_gradients.clear();
    for (const Gradient& gradient : custom.backward(placeholders)) {
      std::vector<Output>& parts = custom.traced_gradients.emplace_back();
      for (const Value& part : PartsOf(gradient)) parts.push_back(emitter.Capture(part));
    }
    for (const Value& placeholder : placeholders) {
      custom.traced_upstream.push_back(placeholder.output());
    }
  }
  Function backward{"", node.graph().shared_from_this(), custom.traced_upstream, {}, {}};
  Values arguments = upstream;
  for (const auto& [identity, binding] : forward) {
    backward.arguments.push_back(binding.source);
    arguments.push_back(binding.value());
  }
  for (const std::vector<Output>& parts : custom.traced_gradients) {
    backward.results.insert(backward.results.end(), parts.begin(), parts.end());
  }
  const Values results = Replay(backward, arguments, options);
  Gradients gradients;
  std::span<const Value> rest = results;
  for (const std::vector<Output>& parts : custom.traced_gradients) {
    gradients.push_back(FromParts(rest.first(parts.size())));
    rest = rest.subspan(parts.size());
  }
  return gradients;
}

class Replayer {
 public:
  Replayer(const Function& function, const ReplayOptions& options)
      : function_(function), options_(options), target_(CurrentGraph()) {}

  Values Run(const Values& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) Bind(function_.arguments[i], arguments[i]);
    Function pure;
    if (!options_.has_effects)
      pure = {"", function_.body, function_.arguments, function_.results, {}};
    const std::vector<Operation*> nodes =
        NodesToRun(options_.has_effects ? function_ : pure, options_.has_effects);
    for (const Operation* node : nodes) RequireReplayable(*node);
    for (Operation* node : nodes) Visit(*node);
    Values results;
    for (const Output result : function_.results) {
      TL_REQUIRE(results.emplace_back(ValueOf(result)), "Tensor '", result.name(),
                 "' is on a branch that was not taken");
    }
    return results;
  }

 private:
  void RequireReplayable(const Operation& node) const {
    const std::string_view type = node.type();
    if (type == "Enter" || type == "RefEnter") {
      Fail(Code::kUnimplemented, "Node '", node.name(),
           "' is part of a first-generation loop, which cannot be differentiated or traced. "
           "Export the model with TensorFlow 2, whose While loops can");
    }
    if (target_ != nullptr && (type == "Switch" || type == "RefSwitch")) {
      Fail(Code::kUnimplemented, "Node '", node.name(),
           "' is part of a first-generation conditional, which cannot be traced. It can be "
           "differentiated eagerly");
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
    Values inputs;
    inputs.reserve(node.inputs().size());
    for (const Output input : node.inputs()) inputs.push_back(ValueOf(input));
    const auto is_alive = [](const Value& value) { return static_cast<bool>(value); };
    Values outputs;
    if (node.type() == "Merge" || node.type() == "RefMerge") {
      const auto alive = std::find_if(inputs.begin(), inputs.end(), is_alive);
      if (alive != inputs.end()) outputs = {*alive, IntScalar(alive - inputs.begin())};
      if (alive == inputs.end()) dead_.insert(&node);
    } else if (!std::all_of(inputs.begin(), inputs.end(), is_alive) || HasDeadControl(node)) {
      dead_.insert(&node);
    } else {
      outputs = Apply(node, inputs);
    }
    for (size_t i = 0; i < outputs.size(); ++i) Bind(node.output(static_cast<int>(i)), outputs[i]);
  }

  bool HasDeadControl(const Operation& node) const {
    return std::any_of(node.control_inputs().begin(), node.control_inputs().end(),
                       [this](const Operation* control) { return dead_.contains(control); });
  }

  Values Apply(Operation& node, const Values& inputs) {
    const std::string_view type = node.type();
    if (type == "Identity" || type == "RefIdentity" || type == "NoOp") return inputs;
    if (type == "IdentityN") return ApplyIdentityN(node, inputs);
    if (type == "Switch" || type == "RefSwitch") {
      Values outputs(2);
      outputs[inputs[1].tensor().scalar<bool>("The predicate") ? 1 : 0] = inputs[0];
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
    if (target_ == nullptr) {
      const Tensor& selector = inputs[0].tensor();
      const auto index = static_cast<uint64_t>(
          kind == CallKind::kIf ? int64_t{!IsTrue(selector)} : selector.ToInt("branch_index"));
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
      while (IsTrue(Replay(*callees[0], values, Deeper())[0].tensor())) {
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
  std::unordered_set<const Operation*> dead_;
};

}  // namespace

Values Replay(const Function& function, const Values& arguments, const ReplayOptions& options) {
  if (options.depth > kMaxDepth) {
    Fail(Code::kResourceExhausted, "Function calls that are differentiated or traced are nested ",
         "more than ", kMaxDepth, " deep");
  }
  return Replayer(function, options).Run(arguments);
}

Values Inline(const Function& function, const Values& arguments, const ReplayOptions& options) {
  Graph* graph = CurrentGraph();
  if (graph == nullptr || graph->keeps_program_order()) return Replay(function, arguments, options);
  BranchBuilder call(*graph, CallKind::kCall, 1);
  const EmitterScope emitting(call.branch(0).emitter());
  return call.Finish({}, {Replay(function, arguments, options)});
}

ReplayedLoop::ReplayedLoop(Operation& node, const Values& inputs, const ReplayOptions& options)
    : loop(*CurrentGraph()), variables(inputs.size()) {
  const std::vector<const Function*> callees = CalleesOf(node);
  const Function& body = *callees[1];
  Values in_condition = inputs;
  Values in_body = inputs;
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (IsLoopInvariant(body, i)) continue;
    TensorInfo like = node.output(i).info();
    if (!like.shape.has_rank()) like.shape = body.arguments[i].shape();
    if (IsHandle(like.dtype)) like.handle = HandleInfoOf(inputs[i]);
    variables[i] = &loop.AddVariable(like, inputs[i]);
    in_condition[i] = variables[i]->in_condition;
    in_body[i] = variables[i]->in_body;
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
