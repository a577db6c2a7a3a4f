#include "control_builders.h"

#include <emscripten/bind.h>

#include "autodiff/control_builder.h"
#include "wire.h"

namespace tensorloom::bindings {
namespace {

std::shared_ptr<BranchBuilder> NewIf(Graph& outer) {
  return std::make_shared<BranchBuilder>(outer, CallKind::kIf, 2);
}

std::shared_ptr<Graph> BranchGraph(BranchBuilder& builder, int index) {
  return builder.branch(index).graph().shared_from_this();
}

// Request: the predicate, each branch's results. Reply: the outputs.
Address FinishIf(BranchBuilder& builder) {
  Request request;
  const Value predicate = request.ReadValue();
  const std::vector<Values> results = {request.ReadValues(), request.ReadValues()};
  const Values outputs = builder.Finish(predicate, results);
  return Reply().WriteValues(outputs).address();
}

std::shared_ptr<LoopBuilder> NewLoop(Graph& outer) { return std::make_shared<LoopBuilder>(outer); }

// The condition's, then the body's.
std::shared_ptr<Graph> LoopGraph(LoopBuilder& loop, int index) {
  return (index == 0 ? loop.condition() : loop.body()).graph().shared_from_this();
}

// Request: the initial value, the shape in every iteration. Reply: the value in both graphs.
Address AddLoopVariable(LoopBuilder& loop) {
  Request request;
  const Value initial = request.ReadValue();
  TensorInfo like = initial.output().info();
  like.shape = request.ReadShape();
  const LoopBuilder::LoopVariable& variable = loop.AddVariable(like, initial);
  return Reply().WriteValue(variable.in_condition).WriteValue(variable.in_body).address();
}

// Request: the predicate, the next values. Reply: the final ones.
Address FinishLoop(LoopBuilder& loop) {
  Request request;
  const Value predicate = request.ReadValue();
  Values values = request.ReadValues();
  for (size_t i = 0; i < values.size(); ++i) loop.variables().at(i).next = values[i];
  loop.Finish(predicate);
  for (size_t i = 0; i < values.size(); ++i) values[i] = loop.variables()[i].final;
  return Reply().WriteValues(values).address();
}

}  // namespace

void BindControlBuilders() {
  using emscripten::class_;

  class_<BranchBuilder>("IfBuilder")
      .smart_ptr<std::shared_ptr<BranchBuilder>>("IfBuilderPointer")
      .class_function("create", kGuarded<NewIf>)
      .function("graph", BranchGraph)
      .function("finish", kGuarded<FinishIf>);

  class_<LoopBuilder>("LoopBuilder")
      .smart_ptr<std::shared_ptr<LoopBuilder>>("LoopBuilderPointer")
      .class_function("create", kGuarded<NewLoop>)
      .function("graph", LoopGraph)
      .function("addVariable", kGuarded<AddLoopVariable>)
      .function("finish", kGuarded<FinishLoop>);
}

}  // namespace tensorloom::bindings
