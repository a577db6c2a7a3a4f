#include "autodiff/backprop.h"

#include <unordered_map>
#include <unordered_set>

#include "autodiff/custom_gradient.h"
#include "graph/function_library.h"

namespace tensorloom {
namespace {

const Shape& ShapeOfValueOrVariable(const Value& value, HandleInfo& held) {
  if (value.dtype() != DType::kResource) {
    held.dtype = value.dtype();
    return value.shape();
  }
  held = HandleInfoOf(value);
  return held.shape;
}

// A wrong gradient, from a caller or a custom op, would otherwise broadcast into a wrong answer.
void RequireFits(const Gradient& gradient, const Value& value, std::string_view what, int index) {
  if (value.dtype() == DType::kVariant) return;
  HandleInfo held;
  const Shape& expected = ShapeOfValueOrVariable(value, held);
  const DType dtype = gradient.is_sparse() ? gradient.sparse().dtype() : gradient.dense().dtype();
  const Shape shape = gradient.is_sparse() ? gradient.sparse().shape() : gradient.dense().shape();
  TL_REQUIRE(
      (dtype == held.dtype || held.dtype == DType::kInvalid) && shape.IsCompatibleWith(expected),
      "The gradient for ", what, " ", index, " must be ", held.dtype, expected, ", but is ", dtype,
      shape);
}

bool IsBackEdge(const OpRecord* record) {
  return record->bound->op().name().ends_with("NextIteration");
}

void RefuseOverride(GradientContext& c) {
  Fail(Code::kUnimplemented, "The node has the custom gradient '",
       c.attrs().GetString(kGradientOverrideAttr),
       "', which its file does not hold. Only a SavedModel that TensorFlow wrote with "
       "experimental_custom_gradients=True does");
}

GradientFunction GradientFunctionOf(const OpRecord& record) {
  const OpEntry& op = record.bound->op();
  const std::string_view replacement = GradientOverrideOf(*record.bound);
  // TensorFlow 1's way to write a straight-through estimator.
  if (replacement == "Identity" && record.inputs.size() == record.outputs.size()) {
    return PassGradient;
  }
  if (!replacement.empty() &&
      !(op.name() == "IdentityN" && record.bound->State<CustomGradient>())) {
    return RefuseOverride;
  }
  const Value& first = record.outputs[0];
  // Old files call a library function by using its name as an op.
  const bool is_call = !op.is_implemented() && first.is_symbolic() &&
                       first.output().op->graph().library()->Contains(op.name());
  return (is_call ? OpRegistry::Global().Get("StatefulPartitionedCall") : op).gradient;
}

class Backpropagation {
 public:
  explicit Backpropagation(const GradientRequest& request) : request_(request) {
    for (const Value& source : request.sources) {
      if (CarriesGradient(source.dtype())) depends_on_sources_.insert(source.identity());
    }
  }

  Gradients Run(std::span<const OpRecord> records) {
    std::vector<const OpRecord*> on_path;
    // Along a first-generation loop's back edge, a dependence reaches records already passed.
    for (size_t num_marked = 0; num_marked != depends_on_sources_.size();) {
      num_marked = depends_on_sources_.size();
      on_path.clear();
      for (const OpRecord& record : records) {
        if (MarkOutputs(record)) on_path.push_back(&record);
      }
      if (std::none_of(on_path.begin(), on_path.end(), IsBackEdge)) break;
    }
    for (const Value& source : request_.sources) sources_.insert(source.identity());
    SeedTargets();
    for (size_t i = on_path.size(); i-- > 0;) Visit(*on_path[i]);
    Gradients gradients;
    for (const Value& source : request_.sources) gradients.push_back(TotalFor(source));
    return gradients;
  }

 private:
  bool IsNeeded(const Value& value) const { return depends_on_sources_.contains(value.identity()); }

  bool MarkOutputs(const OpRecord& record) {
    if (!IsDifferentiable(*record.bound) ||
        std::none_of(record.inputs.begin(), record.inputs.end(),
                     [this](const Value& input) { return IsNeeded(input); })) {
      return false;
    }
    for (const Value& output : record.outputs) {
      if (CarriesGradient(output.dtype())) depends_on_sources_.insert(output.identity());
    }
    return true;
  }

  void SeedTargets() {
    const Gradients& upstream = request_.upstream;
    TL_REQUIRE(upstream.empty() || upstream.size() == request_.targets.size(), "There are ",
               request_.targets.size(), " targets, but ", upstream.size(), " upstream gradients");
    for (size_t i = 0; i < request_.targets.size(); ++i) {
      const Value& target = request_.targets[i];
      if (!IsNeeded(target)) continue;
      const bool is_given = !upstream.empty() && upstream[i];
      if (is_given) RequireFits(upstream[i], target, "target", static_cast<int>(i));
      terms_[target.identity()].push_back(is_given ? upstream[i] : Emit("OnesLike", {target}));
    }
  }

  // Lets go of the terms as it goes, so that eager gradients are freed early.
  Gradient TotalFor(const Value& value) {
    const auto terms = terms_.find(value.identity());
    if (terms == terms_.end()) return {};
    Gradient total = SumGradients(terms->second);
    if (sources_.contains(value.identity())) {
      terms->second = {total};
    } else {
      terms_.erase(terms);
    }
    return total;
  }

  void Visit(const OpRecord& record) {
    Gradients upstream;
    upstream.reserve(record.outputs.size());
    for (const Value& output : record.outputs) {
      upstream.push_back(IsEagerResource(output) ? Gradient() : TotalFor(output));
    }
    if (std::none_of(upstream.begin(), upstream.end(),
                     [](const Gradient& gradient) { return static_cast<bool>(gradient); })) {
      return;
    }
    std::vector<bool> needed;
    for (const Value& input : record.inputs) needed.push_back(IsNeeded(input));
    const OpEntry& op = record.bound->op();
    const Value& first = record.outputs[0];
    const std::string node =
        first.is_symbolic() ? StrCat(" (node '", first.output().op->name(), "')") : "";
    const GradientFunction differentiate = GradientFunctionOf(record);
    if (differentiate == nullptr) {
      Fail(Code::kUnimplemented, "Op ", op.name(), node, " has no gradient");
    }
    try {
      GradientContext context(record, std::move(upstream), needed);
      differentiate(context);
      Gradients gradients = context.TakeGradients();
      for (size_t i = 0; i < gradients.size(); ++i) {
        if (!gradients[i] || !needed[i]) continue;
        RequireFits(gradients[i], record.inputs[i], "input", static_cast<int>(i));
        terms_[record.inputs[i].identity()].push_back(std::move(gradients[i]));
      }
    } catch (const Error& error) {
      Fail(error.code(), "In the gradient of ", op.name(), node, ": ", error.what());
    }
  }

  const GradientRequest& request_;
  std::unordered_set<const void*> sources_;
  std::unordered_set<const void*> depends_on_sources_;
  std::unordered_map<const void*, Gradients> terms_;
};

// The nodes that the targets depend on, in the graph's order.
std::vector<OpRecord> RecordsLeadingTo(Graph& graph, const Values& targets) {
  std::vector<bool> is_reached(graph.num_operations());
  std::vector<Operation*> pending;
  for (const Value& target : targets) {
    if (!target.is_symbolic()) continue;
    graph.RequireOwned(target.output().op);
    pending.push_back(target.output().op);
  }
  while (!pending.empty()) {
    const Operation* node = pending.back();
    pending.pop_back();
    if (is_reached[node->id()]) continue;
    is_reached[node->id()] = true;
    for (const Output input : node->inputs()) pending.push_back(input.op);
  }
  std::vector<OpRecord> records;
  for (int id = 0; id < static_cast<int>(is_reached.size()); ++id) {
    if (!is_reached[id]) continue;
    records.push_back(RecordOf(*graph.operation(id)));
  }
  return records;
}

// A gradient function may return a constant; a graph's caller expects nodes.
Gradient InGraph(GraphEmitter& emitter, const Gradient& gradient) {
  Values parts = PartsOf(gradient);
  for (Value& part : parts) part = emitter.Capture(part);
  return FromParts(parts);
}

}  // namespace

bool CarriesGradient(DType dtype) { return IsFloat(dtype) || IsComplex(dtype) || IsHandle(dtype); }

bool IsDifferentiable(const BoundOp& bound) {
  return bound.op().is_differentiable || !GradientOverrideOf(bound).empty();
}

bool IsEagerResource(const Value& value) {
  return !value.is_symbolic() && value.tensor().dtype() == DType::kResource;
}

OpRecord RecordOf(Operation& node) {
  OpRecord record{node.bound(), {node.inputs().begin(), node.inputs().end()}, {}};
  for (int i = 0; i < node.num_outputs(); ++i) record.outputs.emplace_back(node.output(i));
  return record;
}

Gradients Backpropagate(std::span<const OpRecord> records, const GradientRequest& request) {
  return Backpropagation(request).Run(records);
}

Gradients AddGradients(Graph& graph, std::span<const OpRecord> records, GradientRequest request,
                       std::string_view scope) {
  GraphEmitter emitter(graph);
  const EmitterScope emitting(emitter);
  for (Values* values : {&request.targets, &request.sources}) {
    for (Value& value : *values) {
      value = emitter.Capture(value);
      graph.RequireOwned(value.output().op);
    }
  }
  struct PrefixScope {
    ~PrefixScope() { graph.scope().prefix = std::move(outer); }
    Graph& graph;
    std::string outer;
  };
  const PrefixScope restore{graph, std::exchange(graph.scope().prefix, graph.NewNameScope(scope))};
  Gradients gradients = Backpropagate(records, request);
  for (Gradient& gradient : gradients) gradient = InGraph(emitter, gradient);
  return gradients;
}

Gradients AddGradients(Graph& graph, GradientRequest request, std::string_view scope) {
  const std::vector<OpRecord> records = RecordsLeadingTo(graph, request.targets);
  return AddGradients(graph, records, std::move(request), scope);
}

}  // namespace tensorloom
