#include "ops/trial.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "autodiff/tape.h"
#include "framework/variable.h"
#include "runtime/eager.h"
#include "runtime/session.h"
#include "support/budget.h"

namespace tensorloom::fuzz {
namespace {

// What `action` is refused with, if it is.
std::optional<Error> Attempt(const std::function<void()>& action) {
  try {
    action();
    return std::nullopt;
  } catch (const std::exception&) {
    Error error = CurrentError();
    if (error.code() == Code::kInternal) ReportFinding(error.what());
    return error;
  }
}

Tensor NewVariable(const Tensor& value) {
  const auto variable = MakeRef<Variable>("variable", value.dtype(), value.shape());
  variable->Assign(value);
  return Tensor::Handle(DType::kResource, variable);
}

// Returns the request for the last node's gradients.
GradientRequest EmitProgram(const Program& program, Emitter& emitter,
                            const std::function<Value(const Node&)>& emit_literal) {
  GradientRequest request;
  std::vector<Values> outputs;
  for (const Node& node : program) {
    if (node.is_literal()) {
      outputs.push_back({emit_literal(node)});
      if (CarriesGradient(outputs.back()[0].dtype())) request.sources.push_back(outputs.back()[0]);
      continue;
    }
    Values inputs;
    for (const Source& source : node.inputs) {
      TL_REQUIRE(source.output < outputs[source.node].size(), "There is no such output");
      inputs.push_back(outputs[source.node][source.output]);
    }
    outputs.push_back(emitter.Emit(*node.op, inputs, node.attrs));
  }
  request.targets = outputs.back();
  return request;
}

Values Densify(const Gradients& gradients) {
  Values dense;
  for (const Gradient& gradient : gradients) {
    if (!gradient) continue;
    dense.push_back(gradient.is_sparse() ? gradient.sparse().ToDense() : gradient.dense());
  }
  return dense;
}

// Rounding, and what is random, may differ from one run or platform to another.
bool IsExact(const Program& program) {
  return std::ranges::all_of(program, [](const Node& node) {
    if (node.is_literal()) return !IsFloat(node.literal.dtype) && !IsComplex(node.literal.dtype);
    return !node.op->signature().is_stateful;
  });
}

std::string Summarize(const Tensor& tensor, bool is_exact) {
  // Reading every element lets the sanitizers see that it is there.
  uint32_t hash = 0;
  const auto add = [&](std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) hash = hash * 31 + static_cast<uint32_t>(byte);
  };
  if (tensor.dtype() == DType::kString) {
    for (const auto text : tensor.values<std::string_view>()) add(std::as_bytes(std::span(text)));
  } else if (IsFixedWidth(tensor.dtype())) {
    add({tensor.data(), tensor.size_in_bytes()});
  }
  const bool shows = is_exact && !IsFloat(tensor.dtype()) && !IsComplex(tensor.dtype());
  return StrCat(" ", tensor.dtype(), tensor.shape(), shows ? hash : 0);
}

std::string RunEagerly(const Program& program) {
  EagerRuntime runtime;
  const EmitterScope scope(runtime);
  Tape tape(false);
  tape.Start();
  const GradientRequest request = EmitProgram(program, runtime, [&](const Node& node) {
    const Tensor tensor = node.literal.Expand();
    Value value = node.form == Form::kResourceVariable ? NewVariable(tensor) : tensor;
    tape.Watch(value);
    return value;
  });
  tape.Stop();
  std::string summary;
  for (const Value& value : request.targets) summary += Summarize(value.tensor(), IsExact(program));
  Attempt([&] { Densify(tape.Differentiate(request)); });
  return summary;
}

// As in TensorFlow, what such an op is told of its result's shape is taken on trust.
bool DeclaresShape(const Node& node) {
  if (node.is_literal()) return false;
  // The variable goes on declaring the shape that it had.
  if (node.op->name() == "Assign") return !node.attrs.GetBoolOr("validate_shape", true);
  const auto starts_name = [&](const char* start) { return node.op->name().starts_with(start); };
  const auto families = {"PlaceholderWithDefault", "TensorList", "TensorArray", "OptionalGet"};
  return std::ranges::any_of(families, starts_name);
}

class GraphTrial {
 public:
  std::string Run(const Program& program) {
    checks_shapes_ = std::ranges::none_of(program, DeclaresShape);
    graph_->KeepProgramOrder();
    if (const auto version = program.back().op->signature().deprecated_from) {
      graph_->set_producer(*version - 1);
    }
    const EmitterScope scope(emitter_);
    const GradientRequest request =
        EmitProgram(program, emitter_, [&](const Node& node) { return EmitLiteral(node); });
    std::string summary;
    for (const Tensor& tensor : Fetch(request.targets)) {
      summary += Summarize(tensor, IsExact(program));
    }
    Attempt([&] { Fetch(Densify(AddGradients(*graph_, request))); });
    return summary;
  }

 private:
  Value EmitLiteral(const Node& node) {
    const TensorAttr& literal = node.literal;
    if (node.form == Form::kConstant) return graph_->AddConstant(literal);
    if (node.form == Form::kResourceVariable) {
      return graph_->CaptureVariable(NewVariable(literal.Expand()));
    }
    Attrs attrs{{"dtype", literal.dtype}, {"shape", literal.shape}};
    if (node.form == Form::kReferenceVariable) {
      return Emit("Assign", {Emit("VariableV2", {}, attrs), graph_->AddConstant(literal)});
    }
    if (node.form == Form::kFedWithRank) {
      attrs.Set("shape", Shape::UnknownOfRank(literal.shape.rank()));
    }
    if (node.form == Form::kFedWithNothing) attrs.Set("shape", Shape::Unknown());
    Value placeholder = Emit("Placeholder", {}, attrs);
    placeholders_.push_back(placeholder.output());
    feeds_.push_back(literal);
    return placeholder;
  }

  std::vector<Tensor> Fetch(const Values& values) {
    RunSpec spec{.feeds = placeholders_, .fetches = {}, .targets = {}};
    for (const Value& value : values) spec.fetches.push_back(emitter_.Capture(value));
    if (Operation* last = graph_->last_stateful_operation()) spec.targets.push_back(last);
    std::vector<Tensor> feeds;
    for (const TensorAttr& feed : feeds_) feeds.push_back(feed.Expand());
    std::vector<Tensor> results = Session(graph_).Prepare(spec)->Run(feeds);
    for (size_t i = 0; checks_shapes_ && i < values.size(); ++i) {
      if (results[i].shape().IsCompatibleWith(values[i].shape())) continue;
      ReportFinding(StrCat(spec.fetches[i].name(), " has shape ", results[i].shape(),
                           ", but its static shape is ", values[i].shape()));
    }
    return results;
  }

  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  GraphEmitter emitter_{*graph_};
  std::vector<Output> placeholders_;
  std::vector<TensorAttr> feeds_;
  bool checks_shapes_ = true;
};

}  // namespace

std::string Try(const Program& program) {
  if (program.empty() || program.back().is_literal()) return "Const refused";
  std::string summary;
  std::optional<Error> refusal = Attempt([&] { summary = RunEagerly(program); });
  // Ops that are deprecated, or that take reference variables, run only in a graph.
  const bool needs_graph = refusal && (refusal->code() == Code::kFailedPrecondition ||
                                       refusal->code() == Code::kUnimplemented);
  const auto is_constant = [](const Node& node) { return node.form == Form::kConstant; };
  if (needs_graph || !std::ranges::all_of(program, is_constant)) {
    std::string in_graph;
    const std::optional<Error> by_graph = Attempt([&] { in_graph = GraphTrial().Run(program); });
    if (!refusal && !by_graph && IsExact(program) && summary != in_graph) {
      ReportFinding(StrCat("Eager mode gives", summary, ", but a graph gives", in_graph));
    }
    if (needs_graph) {
      refusal = by_graph;
      summary = in_graph;
    }
  }
  const std::string_view op = program.back().op->name();
  if (!refusal) return StrCat(op, " gave", summary);
  return StrCat(op, " refused ", refusal->what());
}

}  // namespace tensorloom::fuzz
