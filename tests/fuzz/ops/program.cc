#include "ops/program.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/quantized.h"
#include "framework/attr_proto.h"
#include "proto/graph.pb.h"
#include "tensor/cast.h"

namespace tensorloom::fuzz {
namespace {

Node DecodeNode(const tensorflow::NodeDef& def, const std::map<std::string, size_t>& earlier) {
  Node node;
  Attrs attrs;
  for (const auto& entry : def.attr()) {
    attrs.Set(entry.first, DecodeAttrValue(entry.second.SerializeAsString()));
  }
  if (def.op() == "Const") {
    node.literal = attrs.GetTensor("value");
    node.form = static_cast<Form>(attrs.GetIntOr("_form", 0));
    TL_REQUIRE(node.literal.stored, "A literal has no elements");
    return node;
  }
  node.op = &OpRegistry::Global().Get(def.op());
  node.attrs = attrs;
  for (const std::string& input : def.input()) {
    if (input.starts_with('^')) continue;
    const size_t colon = input.find(':');
    const auto source = earlier.find(input.substr(0, colon));
    TL_REQUIRE(source != earlier.end(), "No earlier node is ", input);
    const char* index = colon == std::string::npos ? "0" : &input[colon + 1];
    node.inputs.push_back({source->second, std::strtoul(index, nullptr, 10)});
  }
  return node;
}

std::string DescribeElements(const Tensor& stored) {
  const Tensor first = stored.View(0, {std::min<int64_t>(stored.dim(0), 12)});
  if (IsInteger(first.dtype())) return StrCat(Cast(first, DType::kInt64).ToInts());
  std::string text;
  if (first.dtype() == DType::kString) {
    for (const auto value : first.values<std::string_view>()) text += StrCat("'", value, "' ");
  } else if (IsFixedWidth(first.dtype()) && !IsQuantizedByte(first.dtype())) {
    const Tensor numbers = Cast(first, DType::kFloat64);
    for (const double value : numbers.values<double>()) text += StrCat(value, " ");
  }
  return text;
}

}  // namespace

Program DecodeProgram(std::span<const uint8_t> bytes) {
  tensorflow::GraphDef graph;
  if (!graph.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return {};
  Program program;
  std::map<std::string, size_t> numbers;
  try {
    for (const tensorflow::NodeDef& def : graph.node()) {
      program.push_back(DecodeNode(def, numbers));
      numbers[def.name()] = program.size() - 1;
    }
  } catch (const Error&) {
    return {};
  }
  return program;
}

std::string EncodeProgram(const Program& program) {
  using tensorflow::NodeDef;
  WireWriter graph;
  for (size_t i = 0; i < program.size(); ++i) {
    const Node& node = program[i];
    WireWriter def;
    def.SetBytes(NodeDef::kNameFieldNumber, StrCat(i));
    def.SetBytes(NodeDef::kOpFieldNumber, node.is_literal() ? "Const" : node.op->name());
    for (const Source& input : node.inputs) {
      def.AddBytes(NodeDef::kInputFieldNumber, StrCat(input.node, ":", input.output));
    }
    const Attrs attrs = node.is_literal()
                            ? Attrs{{"value", node.literal}, {"_form", static_cast<int>(node.form)}}
                            : node.attrs;
    AddAttrs(def, NodeDef::kAttrFieldNumber, attrs);
    graph.AddBytes(tensorflow::GraphDef::kNodeFieldNumber, def.Finish());
  }
  return graph.Finish();
}

std::string Describe(const Program& program) {
  std::string text;
  for (size_t i = 0; i < program.size(); ++i) {
    const Node& node = program[i];
    text += StrCat(i, " = ");
    if (node.is_literal()) {
      text += StrCat(node.literal.dtype, node.literal.shape, " form ", static_cast<int>(node.form),
                     ": ", DescribeElements(node.literal.stored), "\n");
      continue;
    }
    text += node.op->name();
    for (const Source& input : node.inputs) text += StrCat(" ", input.node, ":", input.output);
    for (const auto& [name, value] : node.attrs) text += StrCat(" ", name, "=", value);
    text += "\n";
  }
  return text;
}

}  // namespace tensorloom::fuzz
