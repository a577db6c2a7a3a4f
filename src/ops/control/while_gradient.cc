// The gradient of While is two loops. The first repeats the node's, and pushes on tensor lists what
// the gradient of each iteration needs. The second pops those values, from the last iteration back.
#include <unordered_set>

#include "ops/control/function_gradients.h"

namespace tensorloom {
namespace {

using LoopVariable = LoopBuilder::LoopVariable;
using Identities = std::unordered_set<const void*>;

TensorInfo InfoOf(DType dtype, Shape shape, HandleInfo held = {}) {
  TensorInfo info;
  info.dtype = dtype;
  info.shape = std::move(shape);
  info.handle = std::move(held);
  return info;
}

Value EmptyList(DType dtype) {
  return Emit("EmptyTensorList", {IntScalar(-1), IntScalar(-1)}, {{"element_dtype", dtype}});
}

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
        forward_(RepeatableNode(c), c.inputs(), {.has_effects = false}),
        backward_(*CurrentGraph()) {
    backward_.body().resolve = [this](Output value) { return FromForwardBody(value); };
  }

  void Run() {
    ChooseSources();
    if (!inputs_.empty()) {
      DifferentiateBody();
      RunBothLoops();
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
      const LoopVariable* variable = forward_.variables[i];
      if (variable == nullptr && !c_.needs(i)) continue;
      in_body[i] =
          variable != nullptr ? variable->in_body : forward_.loop.body().Capture(c_.input(i));
      if (c_.needs(i)) after_needed.insert(in_body[i].identity());
      if (variable != nullptr && c_.raw_upstream(i)) before_upstream.insert(in_body[i].identity());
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
      // Erased, so that a value that is passed twice is one source.
      if (in_body[i] && before_upstream.contains(in_body[i].identity()) &&
          after_needed.erase(in_body[i].identity()) != 0) {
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
      const EmitterScope emitting(backward_.body().emitter());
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
    const EmitterScope emitting(backward_.body().emitter());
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
    const HandleInfo held = IsHandle(zeros.dtype()) ? HandleInfoOf(zeros) : HandleInfo();
    LoopVariable& total = backward_.AddVariable(InfoOf(zeros.dtype(), zeros.shape(), held), zeros);
    const EmitterScope emitting(backward_.body().emitter());
    total.next = Emit("AddN", {total.in_body, gradient.dense()});
    totals_[input] = {&total};
  }

  // In lists, because joining the rows in each iteration would take quadratic time. The first
  // element gives the shape if there is no iteration.
  void CollectRows(const IndexedSlices& slices, int input) {
    for (const Value& none : NoRowsOf(c_.input(input))) {
      Shape shape = none.shape();
      if (shape.has_rank()) shape = shape.Slice(1).WithNewDim(0, kUnknownDim);
      totals_[input].push_back(
          &backward_.AddVariable(InfoOf(DType::kVariant, {}, {none.dtype(), shape}),
                                 Emit("TensorListPushBack", {EmptyList(none.dtype()), none})));
    }
    const EmitterScope emitting(backward_.body().emitter());
    const Values parts = RowsOf(slices);
    for (size_t i = 0; i < parts.size(); ++i) {
      LoopVariable& list = *totals_[input][i];
      list.next = Emit("TensorListPushBack", {list.in_body, parts[i]});
    }
  }

  // What stands in the backward body for a value of the same iteration of the forward one.
  Output FromForwardBody(Output value) {
    FunctionBuilder& forward_body = forward_.loop.body();
    FunctionBuilder& backward_body = backward_.body();
    if (&value.op->graph() != &forward_body.graph()) return {};
    if (const Output outside = forward_body.CapturedAs(value))
      return backward_body.Capture(outside);
    if (value.op->type() == "Const") {
      return backward_body.graph().AddConstant(value.op->attrs().GetTensor("value"));
    }
    const TensorInfo list = InfoOf(DType::kVariant, {}, {value.dtype(), value.shape()});
    const Attrs element{{"element_dtype", value.dtype()}};
    const Value unknown = IntScalar(-1);
    Saved& saved =
        saved_.emplace_back(&forward_.loop.AddVariable(list), &backward_.AddVariable(list));
    {
      const EmitterScope emitting(outer_);
      saved.pushed->initial = EmptyList(value.dtype());
    }
    {
      const EmitterScope emitting(forward_body.emitter());
      saved.pushed->next = Emit("TensorListPushBack", {saved.pushed->in_body, value});
    }
    const EmitterScope emitting(backward_body.emitter());
    const Values popped = EmitAll("TensorListPopBack", {saved.popped->in_body, unknown}, element);
    saved.popped->next = popped[0];
    backward_body.graph().RefineShape(popped[1].output(), value.shape());
    backward_body.graph().SetHandleInfo(popped[1].output(), value.info().handle);
    return popped[1].output();
  }

  void RunBothLoops() {
    // Capturing a result can still save a value, so it comes before the forward loop is closed.
    for (const std::vector<LoopVariable*>& parts : totals_) {
      for (LoopVariable* total : parts)
        total->next = backward_.body().emitter().Capture(total->next);
    }
    const TensorInfo counter = InfoOf(DType::kInt32, {});
    LoopVariable& done = forward_.loop.AddVariable(counter, IntScalar(0));
    {
      const EmitterScope emitting(forward_.loop.body().emitter());
      done.next = done.in_body + 1;
    }
    forward_.loop.Finish(forward_.predicate);

    for (const Saved& saved : saved_) saved.popped->initial = saved.pushed->final;
    LoopVariable& left = backward_.AddVariable(counter, done.final);
    {
      const EmitterScope emitting(backward_.body().emitter());
      left.next = left.in_body - 1;
    }
    const EmitterScope emitting(backward_.condition().emitter());
    backward_.Finish(Emit("Greater", {left.in_condition, IntScalar(0)}));
  }

  Gradient TotalFor(int input) const {
    const std::vector<LoopVariable*>& parts = totals_[input];
    if (parts.size() < 2) return parts.empty() ? Value() : parts[0]->final;
    return IndexedSlices(Joined(*parts[0]), Joined(*parts[1]), DenseShapeOf(c_.input(input)));
  }

  struct Saved {
    LoopVariable* pushed;
    LoopVariable* popped;
  };

  GradientContext& c_;
  GraphEmitter outer_{*CurrentGraph()};
  ReplayedLoop forward_;
  LoopBuilder backward_;
  std::vector<OpRecord> records_;
  // The node's input for each of the request's sources.
  std::vector<int> inputs_;
  GradientRequest request_;
  // By input.
  std::vector<std::vector<LoopVariable*>> totals_{static_cast<size_t>(c_.num_inputs())};
  std::vector<Saved> saved_;
};

}  // namespace

void WhileGradient(GradientContext& c) { LoopGradient(c).Run(); }

}  // namespace tensorloom
