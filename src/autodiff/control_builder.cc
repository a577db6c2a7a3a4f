#include "autodiff/control_builder.h"

namespace tensorloom {
namespace {

void AddCaptures(const FunctionBuilder& function, std::vector<Output>& all) {
  for (const Output value : function.captured()) {
    if (std::find(all.begin(), all.end(), value) == all.end()) all.push_back(value);
  }
}

Output OwnedBy(FunctionBuilder& function, const Value& value) {
  const Output output = function.emitter().Capture(value);
  function.graph().RequireOwned(output.op);
  return output;
}

// What holds of the results whichever branch runs.
std::vector<TensorInfo> CommonResults(const std::vector<std::vector<Output>>& branches) {
  std::vector<TensorInfo> common;
  for (const Output result : branches[0]) common.push_back(result.info());
  for (const std::vector<Output>& results : branches) {
    TL_REQUIRE(results.size() == common.size(), "One branch returns ", common.size(),
               " tensors, but another returns ", results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorInfo& info = results[i].info();
      TL_REQUIRE(info.dtype == common[i].dtype, "Result ", i, " is ", common[i].dtype,
                 " in one branch, but ", info.dtype, " in another");
      common[i].shape = CommonShape(common[i].shape, info.shape);
      common[i].handle.shape = CommonShape(common[i].handle.shape, info.handle.shape);
    }
  }
  return common;
}

std::string BranchOpName(CallKind kind, bool is_stateful) {
  if (kind == CallKind::kCall) return is_stateful ? "StatefulPartitionedCall" : "PartitionedCall";
  return StrCat(is_stateful ? "" : "Stateless", kind == CallKind::kIf ? "If" : "Case");
}

Values AddOrExtend(GraphEmitter& outer, std::string_view op, const Values& inputs,
                   const Attrs& attrs, Operation* extended) {
  const OpEntry& entry = OpRegistry::Global().Get(op);
  if (extended == nullptr) return outer.Emit(entry, inputs, attrs);
  DTypes types;
  std::vector<Output> added;
  for (const Value& input : inputs) {
    if (types.size() >= extended->inputs().size()) added.push_back(outer.Capture(input));
    types.push_back(input.dtype());
  }
  // Old files call a library function by using its name as an op.
  const OpEntry& own = extended->entry().is_implemented() ? extended->entry() : entry;
  outer.graph()->ExtendNode(*extended, BoundOp::Bind(own, attrs, types), added);
  Values outputs;
  for (int i = 0; i < extended->num_outputs(); ++i) outputs.emplace_back(extended->output(i));
  return outputs;
}

}  // namespace

BranchBuilder::BranchBuilder(Graph& outer, CallKind kind, int num_branches)
    : outer_(outer), kind_(kind) {
  for (int i = 0; i < num_branches; ++i) branches_.emplace_back(outer);
}

BranchBuilder::Argument& BranchBuilder::AddArgument(const TensorInfo& like, Value input) {
  Argument& argument = arguments_.emplace_back();
  for (FunctionBuilder& each : branches_) argument.by_branch.emplace_back(each.AddArgument(like));
  argument.input = std::move(input);
  return argument;
}

Values BranchBuilder::Finish(const Value& selector, const std::vector<Values>& results,
                             Operation* extended) {
  std::vector<std::vector<Output>> outputs(branches_.size());
  std::vector<Output> captures;
  bool is_stateful = false;
  for (int i = 0; i < num_branches(); ++i) {
    for (const Value& result : results[i]) outputs[i].push_back(OwnedBy(branch(i), result));
    AddCaptures(branch(i), captures);
    is_stateful = is_stateful || branch(i).is_stateful();
  }
  const std::vector<TensorInfo> common = CommonResults(outputs);
  DTypes types;
  std::vector<Shape> shapes;
  for (const TensorInfo& info : common) {
    types.push_back(info.dtype);
    shapes.push_back(info.shape);
  }
  std::vector<FunctionAttr> functions;
  functions.reserve(branches_.size());
  for (int i = 0; i < num_branches(); ++i) {
    std::vector<Output> arguments;
    for (const Argument& argument : arguments_) arguments.push_back(argument.by_branch[i].output());
    functions.push_back(branch(i).Finish("branch", arguments, captures, outputs[i]));
  }

  Attrs attrs{{"Tout", types}};
  Values inputs;
  for (const Argument& argument : arguments_) inputs.push_back(argument.input);
  inputs.insert(inputs.end(), captures.begin(), captures.end());
  if (kind_ == CallKind::kCall) {
    attrs.Set("f", functions[0]);
  } else {
    inputs.insert(inputs.begin(), selector);
    attrs.Set("output_shapes", shapes);
    if (kind_ == CallKind::kCase) {
      attrs.Set("branches", functions);
    } else {
      attrs.Set("then_branch", functions[0]);
      attrs.Set("else_branch", functions[1]);
    }
  }
  const size_t first_new = extended != nullptr ? extended->num_outputs() : 0;
  Values values = AddOrExtend(outer_, BranchOpName(kind_, is_stateful), inputs, attrs, extended);
  for (size_t i = first_new; i < values.size(); ++i) {
    outer_.graph()->RefineShape(values[i].output(), common[i].shape);
    outer_.graph()->SetHandleInfo(values[i].output(), common[i].handle);
  }
  return values;
}

LoopBuilder::LoopVariable& LoopBuilder::AddVariable(const TensorInfo& like, Value initial) {
  LoopVariable& variable = variables_.emplace_back();
  variable.in_condition = condition_.AddArgument(like);
  variable.in_body = body_.AddArgument(like);
  variable.initial = std::move(initial);
  return variable;
}

void LoopBuilder::Finish(const Value& predicate, Operation* extended) {
  const Output goes_on = OwnedBy(condition_, predicate);
  std::vector<Output> condition_arguments;
  std::vector<Output> body_arguments;
  std::vector<Output> results;
  std::vector<Shape> shapes;
  Values inputs;
  for (const LoopVariable& variable : variables_) {
    const Value& current = variable.in_body;
    for (const Value* value : {&variable.initial, &variable.next}) {
      TL_REQUIRE(
          value->dtype() == current.dtype() && value->shape().IsCompatibleWith(current.shape()),
          "Loop variable ", results.size(), " is ", current.dtype(), current.shape(),
          ", but is given ", value->dtype(), value->shape());
    }
    condition_arguments.push_back(variable.in_condition.output());
    body_arguments.push_back(current.output());
    results.push_back(OwnedBy(body_, variable.next));
    shapes.push_back(current.shape());
    inputs.push_back(variable.initial);
  }
  std::vector<Output> captures;
  AddCaptures(condition_, captures);
  AddCaptures(body_, captures);
  for (const Output capture : captures) {
    results.push_back(capture);
    shapes.push_back(capture.shape());
    inputs.emplace_back(capture);
  }
  const Attrs attrs{
      {"cond", condition_.Finish("condition", condition_arguments, captures, {goes_on})},
      {"body", body_.Finish("body", body_arguments, captures, results)},
      {"output_shapes", shapes}};
  const bool is_stateful = condition_.is_stateful() || body_.is_stateful();
  const Values outputs =
      AddOrExtend(outer_, is_stateful ? "While" : "StatelessWhile", inputs, attrs, extended);
  for (size_t i = 0; i < variables_.size(); ++i) variables_[i].final = outputs[i];
}

}  // namespace tensorloom
