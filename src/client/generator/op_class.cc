#include "client/generator/op_class.h"

#include <algorithm>

#include "client/generator/cpp_text.h"

namespace tensorloom::generator {
namespace {

bool IsInferred(const OpSignature& op, const std::string& attr) {
  return std::ranges::any_of(op.inputs, [&](const ArgSignature& arg) {
    return arg.type_attr == attr || arg.number_attr == attr || arg.type_list_attr == attr;
  });
}

std::string AttrEntry(const AttrSignature& attr, std::string_view expression) {
  return StrCat("{\"", attr.name, "\", ", AttrValueExpression(attr, expression), "}");
}

}  // namespace

OpClass::OpClass(const OpSignature& op) : op_(op) {
  for (const AttrSignature& attr : op.attrs) {
    if (!IsInferred(op, attr.name)) (attr.default_value ? optional_ : required_).push_back(&attr);
  }
}

std::string OpClass::Declaration() const {
  std::string out = StrCat("class ", op_.name, " {\n public:\n",
                           "  static constexpr char kOpName[] = \"", op_.name, "\";\n\n");
  if (!optional_.empty()) out += StrCat(AttrsStruct(), StaticSetters(), "\n");

  const bool takes_only_scope = op_.inputs.empty() && required_.empty();
  out += StrCat(takes_only_scope ? "  explicit " : "  ", op_.name, "(", Parameters(), ");\n");
  if (!optional_.empty())
    out += StrCat("  ", op_.name, "(", Parameters(), ", const Attrs& attrs);\n");

  out += StrCat("\n", Conversions(),
                "  ::tensorloom::Operation* node() const { return operation; }\n\n",
                "  ::tensorloom::Operation* operation;\n");
  for (const ArgSignature& arg : op_.outputs) {
    out += StrCat("  ::tensorloom::", arg.is_list() ? "OutputList " : "Output ",
                  Identifier(arg.name), ";\n");
  }
  return out + "};\n\n";
}

std::string OpClass::Definition() const {
  const std::string head = StrCat(op_.name, "::", op_.name, "(", Parameters());
  std::string out = head;
  if (!optional_.empty()) {
    out += StrCat(")\n    : ", op_.name, "(", ParameterNames(), ", Attrs()) {}\n\n", head,
                  ", const Attrs& attrs");
  }
  out += StrCat(")\n    : operation(", AddOpCall(), ")");
  int position = 0;
  for (const ArgSignature& arg : op_.outputs) {
    out +=
        StrCat(",\n      ", Identifier(arg.name), arg.is_list() ? "(ListOutput" : "(SingleOutput",
               "(operation, ", position++, "))");
  }
  return out + " {}\n\n";
}

std::string OpClass::SetterName(const AttrSignature& attr) const {
  const std::string name = Identifier(PascalCase(attr.name));
  return name == op_.name ? name + "_" : name;
}

std::string OpClass::AttrsStruct() const {
  std::string setters;
  std::string fields;
  for (const AttrSignature* attr : optional_) {
    setters +=
        StrCat("    [[nodiscard]] Attrs ", SetterName(*attr), "(", ParameterType(*attr),
               " x) const { Attrs copy = *this; copy.", attr->name, "_ = x; return copy; }\n");
    fields += StrCat("    ", FieldType(*attr), " ", attr->name,
                     "_ = ", ValueText(attr->default_value.value()), ";\n");
  }
  return StrCat("  struct Attrs {\n", setters, "\n", fields, "  };\n");
}

std::string OpClass::StaticSetters() const {
  std::string out;
  for (const AttrSignature* attr : optional_) {
    const std::string name = SetterName(*attr);
    out += StrCat("  [[nodiscard]] static Attrs ", name, "(", ParameterType(*attr),
                  " x) { return Attrs().", name, "(x); }\n");
  }
  return out;
}

std::string OpClass::Conversions() const {
  if (op_.outputs.empty()) {
    return "  operator ::tensorloom::Operation*() const { return operation; }\n";
  }
  if (op_.outputs.size() > 1) return "";
  const std::string name = Identifier(op_.outputs[0].name);
  const auto conversion = [&](std::string_view type) {
    return StrCat("  operator ::tensorloom::", type, "() const { return ", name, "; }\n");
  };
  if (!op_.outputs[0].is_list()) return conversion("Output") + conversion("Input");
  return StrCat("  ::tensorloom::Output operator[](size_t i) const { return ItemOf(", name,
                ", i); }\n", conversion("InputList"));
}

std::string OpClass::Parameters() const {
  std::string out = "const ::tensorloom::Scope& scope";
  for (const ArgSignature& arg : op_.inputs) {
    out += StrCat(", const ::tensorloom::", arg.is_list() ? "InputList& " : "Input& ",
                  Identifier(arg.name));
  }
  for (const AttrSignature* attr : required_) {
    out += StrCat(", ", ParameterType(*attr), " ", Identifier(attr->name));
  }
  return out;
}

std::string OpClass::ParameterNames() const {
  std::string out = "scope";
  for (const ArgSignature& arg : op_.inputs) out += StrCat(", ", Identifier(arg.name));
  for (const AttrSignature* attr : required_) out += StrCat(", ", Identifier(attr->name));
  return out;
}

std::string OpClass::AddOpCall() const {
  std::vector<std::string> inputs;
  std::vector<std::string> attrs;
  for (const ArgSignature& arg : op_.inputs) inputs.push_back(Identifier(arg.name));
  for (const AttrSignature* attr : required_)
    attrs.push_back(AttrEntry(*attr, Identifier(attr->name)));
  for (const AttrSignature* attr : optional_) {
    attrs.push_back(AttrEntry(*attr, StrCat("attrs.", attr->name, "_")));
  }
  return StrCat("AddOp(scope, kOpName, {", StrJoin(inputs, ", "), "}, {", StrJoin(attrs, ", "),
                "})");
}

}  // namespace tensorloom::generator
