#include "ops/control/kept_values.h"

#include "ops/control/function_gradients.h"

namespace tensorloom {
namespace {

TensorInfo ScalarInfo(DType dtype) {
  TensorInfo info;
  info.dtype = dtype;
  info.shape = {};
  return info;
}

}  // namespace

TensorInfo ListInfo(DType dtype, Shape element_shape) {
  TensorInfo info = ScalarInfo(DType::kVariant);
  info.handle = {dtype, std::move(element_shape)};
  return info;
}

Value EmptyList(DType dtype) {
  return Emit("EmptyTensorList", {IntScalar(-1), IntScalar(-1)}, {{"element_dtype", dtype}});
}

KeptValues::KeptValues(ReplayedLoop& forward, LoopBuilder& backward)
    : forward_(forward), backward_(backward), invariants_(forward.loop) {
  for (const LoopVariable& variable : forward.loop.variables()) {
    const void* identity = variable.in_body.identity();
    if (variable.next.identity() == identity) inputs_[identity] = variable.initial;
  }
  backward.body().resolve = [this](Output value) { return StandInFor(value); };
}

Output KeptValues::StandInFor(Output value) {
  if (&value.op->graph() != &forward_.loop.body().graph()) return {};
  if (const auto input = inputs_.find(&value.info()); input != inputs_.end()) {
    return backward_.body().Capture(input->second);
  }
  if (const Output constant = CopyOfConstant(value, backward_.body().graph())) return constant;
  return !IsHandle(value.dtype()) && invariants_.Contains(value) ? KeepLast(value)
                                                                 : KeepEach(value);
}

Output KeptValues::KeepEach(Output value) {
  const TensorInfo list = ListInfo(value.dtype(), value.shape());
  LoopVariable& given = forward_.loop.AddVariable(list);
  LoopVariable& taken = backward_.AddVariable(list);
  kept_.push_back({&given, &taken, true});
  {
    const EmitterScope emitting(forward_.loop.body().emitter());
    given.next = Emit("TensorListPushBack", {given.in_body, value});
  }
  const EmitterScope emitting(backward_.body().emitter());
  const Values popped = EmitAll("TensorListPopBack", {taken.in_body, IntScalar(-1)},
                                {{"element_dtype", value.dtype()}});
  taken.next = popped[0];
  backward_.body().graph().RefineShape(popped[1].output(), value.shape());
  backward_.body().graph().SetHandleInfo(popped[1].output(), value.info().handle);
  return popped[1].output();
}

Output KeptValues::KeepLast(Output value) {
  const TensorInfo like = InfoWithFiller(value);
  LoopVariable& given = forward_.loop.AddVariable(like);
  LoopVariable& taken = backward_.AddVariable(like);
  kept_.push_back({&given, &taken, false});
  given.next = value;
  taken.next = taken.in_body;
  const EmitterScope emitting(backward_.body().emitter());
  return WithShapeOf(value, taken.in_body);
}

Value KeptValues::ExtendForward(Operation& node) {
  LoopVariable& count = forward_.loop.AddVariable(ScalarInfo(DType::kInt32), IntScalar(0));
  {
    const EmitterScope emitting(forward_.loop.body().emitter());
    count.next = count.in_body + 1;
  }
  // The node's new inputs must not wait for what the gradient does, which may be the node itself.
  struct Restore {
    ~Restore() { scope.control_inputs = std::move(control_inputs); }
    NodeScope& scope;
    std::vector<Operation*> control_inputs;
  };
  NodeScope& scope = node.graph().scope();
  const Restore restore{scope, std::exchange(scope.control_inputs, {})};
  GraphEmitter outside(node.graph());
  const EmitterScope emitting(outside);
  for (const Kept& kept : kept_) {
    const TensorInfo& like = kept.given->in_body.output().info();
    kept.given->initial = kept.is_list ? EmptyList(like.handle.dtype) : Filler(like);
  }
  forward_.loop.Finish(forward_.predicate, &node);
  return count.final;
}

void KeptValues::FinishBothLoops(Operation& node) {
  // Capturing a result can still keep a value, and so add a variable.
  std::deque<LoopVariable>& variables = backward_.variables();
  for (size_t i = 0, count = variables.size(); i < count; ++i) {
    variables[i].next = backward_.body().emitter().Capture(variables[i].next);
  }
  LoopVariable& left = backward_.AddVariable(ScalarInfo(DType::kInt32), ExtendForward(node));
  for (const Kept& kept : kept_) kept.taken->initial = kept.given->final;
  {
    const EmitterScope emitting(backward_.body().emitter());
    left.next = left.in_body - 1;
  }
  const EmitterScope emitting(backward_.condition().emitter());
  backward_.Finish(Emit("Greater", {left.in_condition, IntScalar(0)}));
}

}  // namespace tensorloom
