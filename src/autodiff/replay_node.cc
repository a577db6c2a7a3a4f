#include "autodiff/replay_node.h"

#include <cctype>

#include "autodiff/custom_gradient.h"
#include "autodiff/replay_backward.h"
#include "autodiff/replayed_loop.h"
#include "autodiff/saved_gradient.h"
#include "autodiff/tape.h"
#include "framework/variable.h"

namespace tensorloom {
namespace {

// Without what refers to the node's own graph, such as colocation, or belongs to a newer
// TensorFlow.
Attrs PortableAttrs(const Operation& node) {
  Attrs attrs;
  for (const auto& [name, value] : node.attrs()) {
    const bool is_flag = name.starts_with('_') && value.kind() == AttrKind::kBool;
    if (is_flag || name == kGradientOverrideAttr ||
        node.entry().signature().FindAttr(name) != nullptr)
      attrs.Set(name, value);
  }
  return attrs;
}

// A file may hold names that a new node cannot have.
bool IsPlainName(std::string_view name) {
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  return !name.empty() && is_alphanumeric(name[0]) && !name.ends_with('/') &&
         std::ranges::all_of(name,
                             [&](char c) { return is_alphanumeric(c) || c == '_' || c == '/'; });
}

// As opposed to one that is new in every run.
bool OpensSharedResource(const Operation& node) {
  return node.entry().effects.access == Access::kOpens && node.attrs().Has("shared_name");
}

// Such as the keys that mark a dense table's empty buckets.
Values ConstantsOf(const Operation& node, const Values& inputs) {
  Values constants;
  for (const Value& input : inputs) {
    if (input.constant() == nullptr) {
      Fail(Code::kUnimplemented, "The inputs of ", node.type(), " (node '", node.name(),
           "') are not constants, so it cannot be differentiated or traced");
    }
    constants.emplace_back(*input.constant());
  }
  return constants;
}

class NodeReplayer {
 public:
  explicit NodeReplayer(const ReplayFrame& frame)
      : frame_(frame), options_(frame.options), target_(CurrentGraph()) {}

  Values Apply(Operation& node, const Values& inputs) const {
    const std::string_view type = node.type();
    if (type == "IdentityN") {
      if (std::optional<Values> outputs = ApplyCustomGradient(node, inputs)) return *outputs;
    }
    const bool is_identity = type == "Identity" || type == "IdentityN" || type == "RefIdentity" ||
                             type == "NoOp" || type == "PlaceholderWithDefault";
    if (is_identity && GradientOverrideOf(*node.bound()).empty()) return inputs;
    if (const CallKind kind = CallKindOf(node); kind != CallKind::kNone) {
      return kind == CallKind::kWhile ? ApplyLoop(node, inputs) : ApplyBranch(node, kind, inputs);
    }
    if (OpensSharedResource(node)) {
      if (const Value resource = FindResource(node, inputs)) return {resource};
    }
    for (int i = 0; i < node.bound()->num_inputs(); ++i) {
      if (!node.bound()->is_ref_input(i)) continue;
      Fail(Code::kUnimplemented, "Op ", type, " (node '", node.name(),
           "') takes a first-generation reference, so it cannot be differentiated or traced");
    }
    return target_ != nullptr ? AddNode(node, inputs) : Compute(node, inputs);
  }

 private:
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
    std::vector<Output> sources;
    sources.reserve(inputs.size());
    for (const Value& input : inputs) sources.push_back(GraphEmitter(*target_).Capture(input));
    const bool keeps_name = options_.replaces_nodes && IsPlainName(node.name());
    Operation& copy = *target_->AddOperation(node.entry(), sources, PortableAttrs(node),
                                             keeps_name ? node.name() : "");
    if (options_.replaces_nodes) target_->SetOrigin(copy, node);
    Values outputs;
    for (int i = 0; i < node.num_outputs(); ++i) {
      target_->RefineShape(outputs.emplace_back(copy.output(i)).output(), node.output(i).shape());
    }
    return outputs;
  }

  // The very variable or table that a session would use, if that is known.
  Value FindResource(const Operation& node, const Values& inputs) const {
    const auto& captured = frame_.function.body->captured_variables();
    const auto found = captured.find(std::string(node.attrs().GetStringOr("shared_name", "")));
    if (found == captured.end() && options_.environment == nullptr) return {};
    const Tensor handle = found != captured.end()
                              ? Tensor::Handle(DType::kResource, found->second)
                              : Compute(node, ConstantsOf(node, inputs))[0].tensor();
    auto& resource = handle.object<Object>("a resource");
    if (target_ == nullptr || dynamic_cast<Variable*>(&resource) != nullptr) return handle;
    Graph& outermost = FunctionBuilder::OutermostOf(*target_);
    if (inputs.empty()) {
      return outermost.CaptureResource(resource, node.name(), node.entry(), PortableAttrs(node));
    }
    // The table exists by now, so an op that takes no inputs can find it.
    return outermost.CaptureResource(
        resource, node.name(), OpRegistry::Global().Get("MutableHashTableOfTensorsV2"),
        node.attrs().Pick({"key_dtype", "value_dtype", "value_shape"}));
  }

  std::optional<Values> ApplyCustomGradient(Operation& node, const Values& inputs) const {
    const auto& custom = node.bound()->State<CustomGradient>();
    if (custom.saved) return WithSavedGradient(inputs, custom.saved, options_.run);
    if (!custom.backward) return BindSavedGradient(node, inputs, frame_);
    const auto split = inputs.begin() + custom.num_outputs;
    Values outputs = WithCustomGradient(
        {inputs.begin(), split}, {split, inputs.end()},
        [&node, source = frame_.function.body, forward = frame_.bindings,
         run = options_.run](const Values& upstream) {
          return ReplayBackward(node, *forward, upstream, {.has_effects = false, .run = run});
        });
    outputs.insert(outputs.end(), split, inputs.end());
    return outputs;
  }

  Values ApplyBranch(Operation& node, CallKind kind, const Values& inputs) const {
    const std::vector<const Function*> callees = CalleesOf(node);
    if (kind == CallKind::kCall) return Replay(*callees[0], inputs, frame_.Deeper());
    const Values arguments(inputs.begin() + 1, inputs.end());
    if (const Tensor* selector = KnownSelector(inputs[0])) {
      const auto index = static_cast<uint64_t>(
          kind == CallKind::kIf ? int64_t{!IsTrue(*selector)} : selector->ToInt("branch_index"));
      // The last branch is the default.
      return Replay(*callees[std::min<uint64_t>(index, callees.size() - 1)], arguments,
                    frame_.Deeper());
    }
    BranchBuilder builder(*target_, kind, static_cast<int>(callees.size()));
    std::vector<Values> results;
    for (int i = 0; i < builder.num_branches(); ++i) {
      const EmitterScope emitting(builder.branch(i).emitter());
      results.push_back(Replay(*callees[i], arguments, frame_.Deeper()));
    }
    return builder.Finish(inputs[0], results);
  }

  Values ApplyLoop(Operation& node, Values values) const {
    if (target_ == nullptr) {
      const std::vector<const Function*> callees = CalleesOf(node);
      while (IsTrue(*KnownSelector(Replay(*callees[0], values, frame_.Deeper())[0]))) {
        values = Replay(*callees[1], values, frame_.Deeper());
      }
      return values;
    }
    ReplayedLoop replayed(*target_, node, values, frame_.Deeper());
    replayed.loop.Finish(replayed.predicate);
    for (size_t i = 0; i < values.size(); ++i) {
      if (replayed.variables[i] != nullptr) values[i] = replayed.variables[i]->final;
    }
    return values;
  }

  const ReplayFrame& frame_;
  const ReplayOptions& options_;
  Graph* const target_;
};

}  // namespace

const Tensor* KnownSelector(const Value& value) {
  if (value.is_symbolic()) return value.output().op->type() == "Const" ? value.constant() : nullptr;
  if (value.constant() == nullptr) {
    Fail(Code::kFailedPrecondition,
         "A condition is on the GPU, and a tape cannot wait for it. Trace the step, and call its "
         "runAsync()");
  }
  return value.constant();
}

Values ReplayNode(Operation& node, const Values& inputs, const ReplayFrame& frame) {
  frame.node = &node;
  return NodeReplayer(frame).Apply(node, inputs);
}

}  // namespace tensorloom
