#include "graph/function_export.h"

#include "framework/attr_proto.h"
#include "graph/function_call.h"
#include "graph/graph_def.h"
#include "graph/node_importer.h"

namespace tensorloom {
namespace {

tensorflow::DataType ProtoType(DType dtype) { return static_cast<tensorflow::DataType>(dtype); }

bool IsArgument(const Function& function, const Operation& node) {
  return std::any_of(function.arguments.begin(), function.arguments.end(),
                     [&](Output argument) { return argument.op == &node; });
}

// "argument", or "node:output_name:index".
std::string NameInFunction(const Function& function, Output output) {
  const Operation& node = *output.op;
  if (node.type() == "Placeholder" && IsArgument(function, node)) return node.name();
  int index = output.index;
  for (const ArgSignature& arg : node.entry().signature().outputs) {
    const int size = ArgSize(arg, node.attrs());
    if (index < size) return StrCat(node.name(), ":", arg.name, ":", index);
    index -= size;
  }
  Fail(Code::kUnimplemented, "Op ", node.type(), " has no known signature");
}

void ExportArgument(Output argument, tensorflow::FunctionDef& def) {
  const auto index = static_cast<uint32_t>(def.signature().input_arg_size());
  auto& arg = *def.mutable_signature()->add_input_arg();
  arg.set_name(argument.op->name());
  arg.set_type(ProtoType(argument.dtype()));
  if (const HandleInfo& held = argument.info().handle; held.dtype != DType::kInvalid) {
    auto& data = *arg.add_handle_data();
    data.set_dtype(ProtoType(held.dtype));
    ToProto(held.shape, *data.mutable_shape());
  }
  ToProto(Attrs{{"_output_shapes", std::vector{argument.shape()}}},
          *(*def.mutable_arg_attr())[index].mutable_attr());
}

}  // namespace

void ExportFunction(const Function& function, tensorflow::FunctionDef& def) {
  auto& signature = *def.mutable_signature();
  signature.set_name(function.name);
  signature.set_is_stateful(!function.control_results.empty());
  for (const Output argument : function.arguments) ExportArgument(argument, def);
  for (const Output result : function.results) {
    auto& arg = *signature.add_output_arg();
    arg.set_name(StrCat("result_", signature.output_arg_size() - 1));
    arg.set_type(ProtoType(result.dtype()));
    (*def.mutable_ret())[arg.name()] = NameInFunction(function, result);
  }
  for (const Operation* node : function.control_results) {
    signature.add_control_output(node->name());
    (*def.mutable_control_ret())[node->name()] = node->name();
  }
  for (const Operation* node : NodesToRun(function)) {
    if (node->type() == "Placeholder" && IsArgument(function, *node)) continue;
    tensorflow::NodeDef& node_def = *def.add_node_def();
    ExportNode(*node, node_def);
    for (int i = 0; i < static_cast<int>(node->inputs().size()); ++i) {
      node_def.set_input(i, NameInFunction(function, node->inputs()[i]));
    }
  }
}

}  // namespace tensorloom
