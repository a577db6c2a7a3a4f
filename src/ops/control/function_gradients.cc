#include "ops/control/function_gradients.h"

#include <unordered_set>

namespace tensorloom {
namespace {

const Operation* FindLaterWrite(const Operation& node) {
  if (!node.graph().keeps_program_order()) return nullptr;
  for (const Output input : node.inputs()) {
    if (input.dtype() != DType::kResource) continue;
    for (Operation* user : input.consumers()) {
      if (user->id() > node.id() && FindUnrepeatable(*user) != nullptr) return user;
    }
  }
  return nullptr;
}

// One branch's gradient for each source.
Gradients DifferentiateBranch(GradientContext& c, const Function& callee, FunctionBuilder& branch,
                              const Values& arguments, const Values& sources) {
  const EmitterScope emitting(branch.emitter());
  GradientRequest request;
  for (const Value& source : sources) request.sources.emplace_back(branch.Capture(source));
  const Values results = Replay(callee, arguments, {.has_effects = false});
  for (int i = 0; i < c.num_outputs(); ++i) {
    if (!c.raw_upstream(i)) continue;
    request.targets.emplace_back(branch.emitter().Capture(results[i]));
    request.upstream.push_back(c.raw_upstream(i));
  }
  return Backpropagate(RecordsOf(branch), request);
}

// Every branch must return a gradient in the same form.
Values InCommonForm(const Gradient& gradient, const Value& source, bool is_sparse,
                    std::string_view op) {
  if (is_sparse) return gradient ? RowsOf(gradient.sparse()) : NoRowsOf(source);
  if (!gradient) return {ZerosLike(source)};
  return {gradient.is_sparse() ? Densify(gradient.sparse(), op) : gradient.dense()};
}

}  // namespace

Operation& RepeatableNode(const GradientContext& c) {
  Operation& node = *c.output(0).output().op;
  const Operation* obstacle = FindUnrepeatable(node);
  if (obstacle == nullptr) obstacle = FindLaterWrite(node);
  if (obstacle == nullptr) return node;
  Fail(Code::kUnimplemented, "In a graph, this gradient runs the node's functions again, and op ",
       obstacle->type(), " (node '", obstacle->name(),
       "') could make them give other values. Move that op out, or differentiate eagerly");
}

std::vector<OpRecord> RecordsOf(const FunctionBuilder& function) {
  Graph& graph = function.graph();
  std::vector<OpRecord> records;
  records.reserve(graph.num_operations());
  for (int id = 0; id < graph.num_operations(); ++id) {
    records.push_back(RecordOf(*graph.operation(id)));
  }
  return records;
}

Value DenseShapeOf(const Value& source) {
  return source.dtype() == DType::kResource ? VariableShapeOf(source) : ShapeOf(source);
}

Values NoRowsOf(const Value& source) {
  const DType dtype =
      source.dtype() == DType::kResource ? HandleInfoOf(source).dtype : source.dtype();
  const Value row_shape = Emit("Slice", {DenseShapeOf(source), IntVector({1}), IntVector({-1})});
  return {Emit("Fill", {ConcatVectors({IntVector({0}), row_shape}), Tensor::Zeros(dtype, {})}),
          Tensor::Zeros(DType::kInt64, {0})};
}

Values RowsOf(const IndexedSlices& slices) {
  return {slices.values(), CastTo(slices.indices(), DType::kInt64)};
}

void BranchGradient(GradientContext& c) {
  Operation& node = RepeatableNode(c);
  const CallKind kind = CallKindOf(node);
  const std::vector<const Function*> callees = CalleesOf(node);
  const int first = kind == CallKind::kCall ? 0 : 1;
  // A value that is passed twice is one source.
  std::unordered_set<const void*> seen;
  std::vector<int> wanted;
  Values sources;
  for (int i = first; i < c.num_inputs(); ++i) {
    if (!c.needs(i) || !seen.insert(c.input(i).identity()).second) continue;
    wanted.push_back(i);
    sources.push_back(c.input(i));
  }

  BranchBuilder builder(*CurrentGraph(), kind, static_cast<int>(callees.size()));
  const Values arguments(c.inputs().begin() + first, c.inputs().end());
  std::vector<Gradients> by_branch;
  by_branch.reserve(callees.size());
  for (int b = 0; b < builder.num_branches(); ++b) {
    by_branch.push_back(DifferentiateBranch(c, *callees[b], builder.branch(b), arguments, sources));
  }

  std::vector<Values> results(callees.size());
  std::vector<size_t> num_parts(sources.size());
  for (size_t s = 0; s < sources.size(); ++s) {
    bool is_dense = false;
    bool is_present = false;
    for (const Gradients& gradients : by_branch) {
      is_present = is_present || gradients[s];
      is_dense = is_dense || (gradients[s] && !gradients[s].is_sparse());
    }
    for (int b = 0; is_present && b < builder.num_branches(); ++b) {
      const EmitterScope emitting(builder.branch(b).emitter());
      const Values parts = InCommonForm(by_branch[b][s], sources[s], !is_dense, c.op_name());
      results[b].insert(results[b].end(), parts.begin(), parts.end());
      num_parts[s] = parts.size();
    }
  }
  if (results[0].empty()) return;

  const Values outputs = builder.Finish(first == 1 ? c.input(0) : Value(), results);
  size_t next = 0;
  for (size_t s = 0; s < sources.size(); next += num_parts[s++]) {
    if (num_parts[s] == 1) c.Set(wanted[s], outputs[next]);
    if (num_parts[s] == 2) {
      c.Set(wanted[s], IndexedSlices(outputs[next], outputs[next + 1], DenseShapeOf(sources[s])));
    }
  }
}

}  // namespace tensorloom
