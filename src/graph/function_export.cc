#include "graph/function_export.h"

#include "framework/attr_proto.h"
#include "graph/function_call.h"
#include "graph/graph_def.h"
#include "proto/graph.pb.h"

namespace tensorloom {
namespace {

using tensorflow::FunctionDef;
using tensorflow::OpDef;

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

WireWriter ArgDefOf(std::string_view name, DType dtype) {
  WireWriter arg;
  arg.SetBytes(OpDef::ArgDef::kNameFieldNumber, name);
  arg.SetInt(OpDef::ArgDef::kTypeFieldNumber, static_cast<int>(dtype));
  return arg;
}

std::string ResultName(size_t index) { return StrCat("result_", index); }

WireWriter SignatureOf(const Function& function) {
  WireWriter signature;
  signature.SetBytes(OpDef::kNameFieldNumber, function.name);
  for (const Output argument : function.arguments) {
    WireWriter arg = ArgDefOf(argument.op->name(), argument.dtype());
    if (const HandleInfo& held = argument.info().handle; held.dtype != DType::kInvalid) {
      using Held = tensorflow::ResourceHandleProto::DtypeAndShape;
      arg.AddMessage(OpDef::ArgDef::kHandleDataFieldNumber,
                     WireWriter()
                         .SetInt(Held::kDtypeFieldNumber, static_cast<int>(held.dtype))
                         .AddMessage(Held::kShapeFieldNumber, ToProto(held.shape)));
    }
    signature.AddMessage(OpDef::kInputArgFieldNumber, arg);
  }
  for (size_t i = 0; i < function.results.size(); ++i) {
    signature.AddMessage(OpDef::kOutputArgFieldNumber,
                         ArgDefOf(ResultName(i), function.results[i].dtype()));
  }
  if (!function.control_results.empty()) signature.AddInt(OpDef::kIsStatefulFieldNumber, 1);
  for (const Operation* node : function.control_results) {
    signature.AddBytes(OpDef::kControlOutputFieldNumber, node->name());
  }
  return signature;
}

void AddEntry(WireWriter& def, int number, std::string_view key, std::string_view value) {
  def.AddMessage(number, WireWriter().AddBytes(kMapKey, key).AddBytes(kMapValue, value));
}

}  // namespace

std::string EncodeFunctionDef(const Function& function) {
  WireWriter def;
  def.AddMessage(FunctionDef::kSignatureFieldNumber, SignatureOf(function));
  for (const Operation* node : NodesToRun(function)) {
    if (node->type() == "Placeholder" && IsArgument(function, *node)) continue;
    std::vector<std::string> inputs;
    for (const Output input : node->inputs()) inputs.push_back(NameInFunction(function, input));
    def.AddMessage(FunctionDef::kNodeDefFieldNumber, ExportNode(*node, inputs));
  }
  for (size_t i = 0; i < function.results.size(); ++i) {
    AddEntry(def, FunctionDef::kRetFieldNumber, ResultName(i),
             NameInFunction(function, function.results[i]));
  }
  for (const Operation* node : function.control_results) {
    AddEntry(def, FunctionDef::kControlRetFieldNumber, node->name(), node->name());
  }
  for (int i = 0; i < std::ssize(function.arguments); ++i) {
    WireWriter attrs;
    AddAttrs(attrs, FunctionDef::ArgAttrs::kAttrFieldNumber,
             {{"_output_shapes", std::vector{function.arguments[i].shape()}}});
    def.AddMessage(FunctionDef::kArgAttrFieldNumber,
                   WireWriter().AddInt(kMapKey, i).AddMessage(kMapValue, attrs));
  }
  return def.Finish();
}

}  // namespace tensorloom
