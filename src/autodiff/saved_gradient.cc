#include "autodiff/saved_gradient.h"

#include <numeric>

#include "autodiff/custom_gradient.h"
#include "graph/open_calls.h"

namespace tensorloom {
namespace {

// The name is a node's output, or an argument's name with ":0".
Output FindTensor(const Graph& graph, std::string_view name, std::string_view prefix = "") {
  const TensorName parsed = TensorName::Parse(name);
  Operation* node = graph.FindOperation(StrCat(prefix, "_", parsed.node, "/0"));
  if (node == nullptr) node = graph.FindOperation(StrCat(prefix, parsed.node));
  const int index = std::max(parsed.index, 0);
  return node != nullptr && index < node->num_outputs() ? node->output(index) : Output();
}

// Computes the tensor if the forward pass has not come to it.
Value Evaluate(Output tensor, const Bindings& known, ReplayOptions options) {
  if (!tensor) return {};
  const auto found = known.find(&tensor.info());
  if (found != known.end()) return found->second.value();
  Function function{"", tensor.op->graph().shared_from_this(), {}, {tensor}, {}};
  Values arguments;
  for (const auto& [identity, binding] : known) {
    function.arguments.push_back(binding.source);
    arguments.push_back(binding.value());
  }
  options.has_effects = false;
  return Replay(function, arguments, options)[0];
}

// The capture, if it belongs to an opened call that `node` was inside.
Output FindOpened(const SavedGradient::Capture& capture, const Operation& node) {
  for (std::string_view scope = node.name(); scope.find('/') != std::string_view::npos;) {
    scope = scope.substr(0, scope.rfind('/'));
    const Operation* call = node.graph().FindOperation(scope);
    if (call != nullptr && call->attrs().GetStringOr(kOpenedFunctionAttr, "") == capture.function)
      return FindTensor(node.graph(), capture.tensor, StrCat(scope, "/"));
  }
  return {};
}

Value ValueOf(const SavedGradient::Capture& capture, Graph& model, const ReplayFrame& innermost) {
  const ReplayOptions deeper = innermost.Deeper();
  if (capture.function.empty()) return Evaluate(FindTensor(model, capture.tensor), {}, deeper);
  for (const ReplayFrame* frame = &innermost; frame != nullptr; frame = frame->options.caller) {
    const Output opened = frame->node != nullptr ? FindOpened(capture, *frame->node) : Output();
    if (opened) return Evaluate(opened, *frame->bindings, deeper);
    if (frame->function.name != capture.function) continue;
    return Evaluate(FindTensor(*frame->function.body, capture.tensor), *frame->bindings, deeper);
  }
  return {};
}

}  // namespace

std::optional<Values> BindSavedGradient(Operation& node, Values inputs, const ReplayFrame& frame) {
  const auto& all = node.graph().library()->saved_gradients();
  const auto found = all.find(GradientOverrideOf(*node.bound()));
  if (found == all.end()) return {};
  const std::shared_ptr<const SavedGradient>& saved = found->second;
  const std::shared_ptr<Graph> model = saved->graph.lock();
  if (!model || saved->num_parts.size() != inputs.size()) return {};
  for (const SavedGradient::Capture& capture : saved->captures) {
    if (!inputs.emplace_back(ValueOf(capture, *model, frame))) return {};
  }
  Values outputs = WithSavedGradient(inputs, saved, frame.options.run);
  outputs.resize(saved->num_parts.size());
  return outputs;
}

Values WithSavedGradient(const Values& inputs, std::shared_ptr<const SavedGradient> saved,
                         void (*run)(const Invocation&)) {
  CustomGradient custom;
  custom.saved = std::move(saved);
  custom.run = run;
  return IdentityWithGradient(inputs, std::move(custom));
}

void ApplySavedGradient(GradientContext& c) {
  const auto& custom = c.State<CustomGradient>();
  const std::vector<int>& num_parts = custom.saved->num_parts;
  const std::shared_ptr<Graph> model = custom.saved->graph.lock();
  if (!model)
    Fail(Code::kFailedPrecondition, "The model of this custom gradient has been disposed");
  const Function& function = model->library()->Instantiate({custom.saved->function, nullptr});
  TL_REQUIRE(function.arguments.size() == c.inputs().size() &&
                 static_cast<int>(function.results.size()) ==
                     std::accumulate(num_parts.begin(), num_parts.end(), 0),
             "The gradient function '", function.name, "' does not fit its node");
  const int count = static_cast<int>(num_parts.size());
  Values arguments = c.inputs();
  for (int i = 0; i < count; ++i) {
    // The function has an argument for each of the computation's inputs too, which it ignores.
    const Output argument = function.arguments[i];
    const bool is_returned =
        std::ranges::find(function.results, argument) != function.results.end();
    if (is_returned || !argument.consumers().empty()) arguments[i] = c.upstream(i);
  }
  const Values results = Replay(function, arguments, {.has_effects = false, .run = custom.run});
  std::span<const Value> rest = results;
  for (int i = 0; i < count; ++i) {
    c.Set(i, FromParts(rest.first(num_parts[i])));
    rest = rest.subspan(num_parts[i]);
  }
}

}  // namespace tensorloom
