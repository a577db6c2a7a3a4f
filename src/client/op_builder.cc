#include "client/op_builder.h"

namespace tensorloom {
namespace {

// A value becomes a constant named `constant_name` in the node's own name scope.
Output Resolve(Graph& graph, const Input& input, const std::string& constant_name) {
  if (input.value()) {
    return graph.AddConstant(TensorAttr::Of(input.value()->tensor()), constant_name);
  }
  TL_REQUIRE(input.output(), "The input '", constant_name, "' is a null Output");
  return input.output();
}

// Once the inputs are one flat list, only these attributes say where each argument ends.
void RecordList(const ArgSignature& arg, std::span<const Output> items, Attrs& attrs) {
  const bool is_counted = !arg.number_attr.empty();
  const std::string& name = is_counted ? arg.number_attr : arg.type_list_attr;
  DTypes types;
  for (const Output& item : items) types.push_back(item.dtype());
  const AttrValue value =
      is_counted ? AttrValue(static_cast<int64_t>(items.size())) : AttrValue(types);
  const AttrValue* earlier = attrs.Find(name);
  TL_REQUIRE(earlier == nullptr || *earlier == value, "The list '", arg.name, "' makes ", name, " ",
             value, ", but an earlier list made it ", *earlier);
  attrs.Set(name, value);
}

// `name` ends in '/', and is the name scope of the node's constants.
std::vector<Output> ResolveAll(Graph& graph, const OpEntry& op, const std::string& name,
                               std::initializer_list<OpArgument> arguments, Attrs& attrs) {
  graph.scope().prefix = name;
  std::vector<Output> inputs;
  auto arg = op.signature().inputs.begin();
  try {
    for (const OpArgument& argument : arguments) {
      for (const Input& input : argument.inputs) inputs.push_back(Resolve(graph, input, arg->name));
      if (arg->is_list()) RecordList(*arg, std::span(inputs).last(argument.inputs.size()), attrs);
      ++arg;
    }
  } catch (...) {
    RethrowFromNode(op.name(), std::string_view(name).substr(0, name.size() - 1));
  }
  return inputs;
}

}  // namespace

Operation* AddOp(const Scope& scope, std::string_view op_name,
                 std::initializer_list<OpArgument> arguments,
                 std::initializer_list<Attrs::Initializer> attrs) {
  Operation* operation = nullptr;
  scope.Build([&](Graph& graph) {
    const OpEntry& op = OpRegistry::Global().Get(op_name);
    const std::string name =
        graph.NewNameScope(scope.op_name().empty() ? op_name : scope.op_name());
    Attrs all_attrs(attrs);
    const std::vector<Output> inputs = ResolveAll(graph, op, name, arguments, all_attrs);
    operation = graph.AddOperation(op, inputs, std::move(all_attrs), name);
  });
  return operation;
}

Output SingleOutput(Operation* operation, int position) {
  return ItemOf(ListOutput(operation, position), 0);
}

OutputList ListOutput(Operation* operation, int position) {
  if (operation == nullptr) return {};
  const std::vector<ArgSignature>& args = operation->entry().signature().outputs;
  int next = 0;
  for (int i = 0; i < position; ++i) next += ArgSize(args[i], operation->attrs());
  OutputList outputs(ArgSize(args[position], operation->attrs()));
  for (Output& output : outputs) output = operation->output(next++);
  return outputs;
}

Output ItemOf(const OutputList& outputs, size_t index) {
  return index < outputs.size() ? outputs[index] : Output();
}

}  // namespace tensorloom
