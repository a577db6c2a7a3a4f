// The gradient of While is another loop, which goes from the node's last iteration back.
#include <unordered_set>

#include "ops/control/backward_emitter.h"
#include "ops/control/function_gradients.h"
#include "ops/control/kept_values.h"

namespace tensorloom {
namespace {

using LoopVariable = LoopBuilder::LoopVariable;
using Identities = std::unordered_set<const void*>;

// The elements that a loop has left in a list, joined along their first axis.
Value Joined(const LoopVariable& list) {
  const HandleInfo held = HandleInfoOf(list.in_body);
  Value joined =
      Emit("TensorListConcatV2", {list.final, IntScalar(-1), Tensor::Zeros(DType::kInt64, {0})},
           {{"element_dtype", held.dtype}});
  CurrentGraph()->RefineShape(joined.output(), held.shape);
  return joined;
}

// Marks `to` if a gradient can flow between it and a marked one of `from`.
void Spread(const Values& from, const Values& to, Identities& marked) {
  if (std::none_of(from.begin(), from.end(),
                   [&](const Value& value) { return marked.contains(value.identity()); })) {
    return;
  }
  for (const Value& value : to) {
    if (CarriesGradient(value.dtype())) marked.insert(value.identity());
  }
}

class LoopGradient {
 public:
  explicit LoopGradient(GradientContext& c)
      : c_(c),
        node_(*c.output(0).output().op),
        forward_(node_.graph(), node_, {node_.inputs().begin(), node_.inputs().end()},
                 {.replaces_nodes = true}, /*keeps_layout=*/true),
        backward_(*CurrentGraph()),
        emitter_(forward_.loop.body().graph(), backward_.body().graph(), *CurrentGraph()),
        kept_(forward_, backward_) {}

  void Run() {
    ChooseSources();
    if (!inputs_.empty()) {
      DifferentiateBody();
      kept_.FinishBothLoops(node_);
    }
    for (int i = 0; i < c_.num_inputs(); ++i) {
      if (!c_.needs(i)) continue;
      // A value that never changes is an output too.
      const Gradient direct = forward_.variables[i] == nullptr ? c_.raw_upstream(i) : Gradient();
      c_.Set(i, SumGradients(Gradients{TotalFor(i), direct}));
    }
  }

 private:
  // The inputs that lie between a needed input and an output with a gradient, in any iteration.
  void ChooseSources() {
    Values in_body(c_.num_inputs());
    Identities after_needed;
    Identities before_upstream;
    for (int i = 0; i < c_.num_inputs(); ++i) {
      in_body[i] = forward_.loop.variables()[i].in_body;
      if (c_.needs(i)) after_needed.insert(in_body[i].identity());
      if (forward_.variables[i] != nullptr && c_.raw_upstream(i)) {
        before_upstream.insert(in_body[i].identity());
      }
    }
    records_ = RecordsOf(forward_.loop.body());
    for (size_t count = 0; count != after_needed.size() + before_upstream.size();) {
      count = after_needed.size() + before_upstream.size();
      for (const LoopVariable& variable : forward_.loop.variables()) {
        Spread({variable.next}, {variable.in_body}, after_needed);
        Spread({variable.in_body}, {variable.next}, before_upstream);
      }
      for (size_t i = 0; i < records_.size(); ++i) {
        const OpRecord& early = records_[i];
        const OpRecord& late = records_[records_.size() - 1 - i];
        if (IsDifferentiable(*early.bound)) Spread(early.inputs, early.outputs, after_needed);
        if (IsDifferentiable(*late.bound)) Spread(late.outputs, late.inputs, before_upstream);
      }
    }
    for (int i = 0; i < c_.num_inputs(); ++i) {
      if (before_upstream.contains(in_body[i].identity()) &&
          after_needed.contains(in_body[i].identity())) {
        inputs_.push_back(i);
        request_.sources.push_back(in_body[i]);
      }
    }
  }

  // Gives the backward loop a variable for each source's gradient, or two for a sparse one.
  void DifferentiateBody() {
    for (const int i : inputs_) {
      const LoopVariable* variable = forward_.variables[i];
      if (variable == nullptr) continue;
      totals_[i] = {&backward_.AddVariable(variable->in_body.output().info(), c_.upstream(i))};
      request_.targets.push_back(variable->next);
      request_.upstream.emplace_back(totals_[i][0]->in_body);
    }
    Gradients gradients;
    {
      const EmitterScope emitting(emitter_);
      gradients = Backpropagate(records_, request_);
    }
    for (size_t s = 0; s < inputs_.size(); ++s) {
      if (forward_.variables[inputs_[s]] != nullptr) {
        PassBack(gradients[s], request_.sources[s], *totals_[inputs_[s]][0]);
      } else if (gradients[s]) {
        Accumulate(gradients[s], inputs_[s]);
      }
    }
  }

  void PassBack(const Gradient& gradient, const Value& source, LoopVariable& total) {
    const EmitterScope emitting(emitter_);
    if (gradient.is_sparse()) {
      total.next = Densify(gradient.sparse(), c_.op_name());
    } else {
      total.next = gradient ? gradient.dense() : ZerosLike(source);
    }
  }

  // Sums over all iterations the gradient of a value that never changes.
  void Accumulate(const Gradient& gradient, int input) {
    if (gradient.is_sparse()) return CollectRows(gradient.sparse(), input);
    const Value zeros = ZerosLike(c_.input(input));
    LoopVariable& total = backward_.AddVariable(zeros.output().info(), zeros);
    const EmitterScope emitting(emitter_);
    // A product can take AddV2 into its own step.
    total.next =
        Emit(IsHandle(zeros.dtype()) ? "AddN" : "AddV2", {total.in_body, gradient.dense()});
    totals_[input] = {&total};
  }

  // In lists, because joining the rows in each iteration would take quadratic time. The first
  // element gives the shape if there is no iteration.
  void CollectRows(const IndexedSlices& slices, int input) {
    for (const Value& none : NoRowsOf(c_.input(input))) {
      Shape shape = none.shape();
      if (shape.has_rank()) shape = shape.Slice(1).WithNewDim(0, kUnknownDim);
      totals_[input].push_back(
          &backward_.AddVariable(ListInfo(none.dtype(), shape),
                                 Emit("TensorListPushBack", {EmptyList(none.dtype()), none})));
    }
    const EmitterScope emitting(emitter_);
    const Values parts = RowsOf(slices);
    for (size_t i = 0; i < parts.size(); ++i) {
      LoopVariable& list = *totals_[input][i];
      list.next = Emit("TensorListPushBack", {list.in_body, parts[i]});
    }
  }

  Gradient TotalFor(int input) const {
    const std::vector<LoopVariable*>& parts = totals_[input];
    if (parts.size() < 2) return parts.empty() ? Value() : parts[0]->final;
    return IndexedSlices(Joined(*parts[0]), Joined(*parts[1]), DenseShapeOf(c_.input(input)));
  }

  GradientContext& c_;
  Operation& node_;
  ReplayedLoop forward_;
  LoopBuilder backward_;
  BackwardEmitter emitter_;
  KeptValues kept_;
  std::vector<OpRecord> records_;
  // The node's input for each of the request's sources.
  std::vector<int> inputs_;
  GradientRequest request_;
  // By input.
  std::vector<std::vector<LoopVariable*>> totals_{static_cast<size_t>(c_.num_inputs())};
};

}  // namespace

void WhileGradient(GradientContext& c) { LoopGradient(c).Run(); }

}  // namespace tensorloom
