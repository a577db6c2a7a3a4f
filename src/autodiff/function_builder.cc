#include "autodiff/function_builder.h"

#include "graph/function_library.h"

namespace tensorloom {
namespace {

std::vector<FunctionBuilder*> builders;

// Outside the current scope, since the node serves every later use too.
Output AddUnscoped(Graph& graph, std::string_view op, Attrs attrs, std::string_view name) {
  struct Restore {
    ~Restore() { graph.scope() = std::move(scope); }
    Graph& graph;
    NodeScope scope;
  };
  const Restore restore{graph, std::exchange(graph.scope(), {})};
  return graph.AddOperation(OpRegistry::Global().Get(op), {}, std::move(attrs), name)->output(0);
}

}  // namespace

FunctionBuilder::FunctionBuilder(Graph& outer)
    : outer_(outer.shared_from_this()), body_(std::make_shared<Graph>()), emitter_(*body_) {
  body_->set_library(outer.library());
  body_->set_producer(outer.producer());
  body_->KeepProgramOrder();
  builders.push_back(this);
}

FunctionBuilder::~FunctionBuilder() { std::erase(builders, this); }

FunctionBuilder* FunctionBuilder::Of(const Graph& graph) {
  for (FunctionBuilder* builder : builders) {
    if (builder->body_.get() == &graph) return builder;
  }
  return nullptr;
}

Graph& FunctionBuilder::OutermostOf(Graph& graph) {
  const FunctionBuilder* builder = Of(graph);
  return builder != nullptr ? OutermostOf(*builder->outer_) : graph;
}

Output FunctionBuilder::AddArgument(const TensorInfo& like) {
  const Output argument =
      AddUnscoped(*body_, "Placeholder", {{"dtype", like.dtype}, {"shape", like.shape}}, "arg");
  body_->SetHandleInfo(argument, like.handle);
  return argument;
}

Output FunctionBuilder::ArgumentFor(Output outer_value) {
  if (const auto found = arguments_.find(&outer_value.info()); found != arguments_.end()) {
    return found->second;
  }
  outer_->RequireOwned(outer_value.op);
  const Output argument = AddArgument(outer_value.info());
  captured_.push_back(outer_value);
  return arguments_[&outer_value.info()] = argument;
}

Output FunctionBuilder::Capture(const Value& value) {
  if (!value.is_symbolic()) return ArgumentFor(GraphEmitter(*outer_).Capture(value));
  if (const auto found = stand_ins_.find(value.identity()); found != stand_ins_.end()) {
    return found->second;
  }
  const Operation& producer = *value.output().op;
  Output stand_in = resolve ? resolve(value.output()) : Output();
  if (!stand_in) {
    // Shape inference needs the values of axes and sizes.
    stand_in = producer.type() == "Const" && IsIndex(value.dtype())
                   ? AddUnscoped(*body_, "Const", producer.attrs().Pick({"dtype", "value"}), "")
                   : ArgumentFor(GraphEmitter(*outer_).Capture(value));
  }
  return stand_ins_[value.identity()] = stand_in;
}

FunctionAttr FunctionBuilder::Finish(std::string name, std::vector<Output> arguments,
                                     std::span<const Output> captures,
                                     std::vector<Output> results) {
  for (const Output outer_value : captures) arguments.push_back(ArgumentFor(outer_value));
  for (Output& result : results) {
    if (&result.op->graph() != body_.get()) result = ArgumentFor(result);
  }
  Function function{std::move(name), body_, std::move(arguments), std::move(results), {}};
  if (is_stateful()) function.control_results.push_back(body_->last_stateful_operation());
  return outer_->library()->Add(std::move(function));
}

}  // namespace tensorloom
