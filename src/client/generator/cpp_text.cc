#include "client/generator/cpp_text.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace tensorloom::generator {
namespace {

// Keywords that could name an argument, and the names that the generated classes use themselves.
constexpr std::string_view kReserved =
    " and auto bool break case catch char class concept const continue default delete do double"
    " else enum explicit export extern false float for friend goto if inline int long mutable"
    " namespace new not operator or private protected public register requires return short signed"
    " sizeof static struct switch template this throw true try typedef typename union unsigned"
    " using virtual void volatile while xor attrs node operation scope Attrs ";

std::string ElementType(AttrKind kind) {
  switch (kind) {
    case AttrKind::kString:
      return "std::string";
    case AttrKind::kInt:
      return "int64_t";
    case AttrKind::kFloat:
      return "float";
    case AttrKind::kBool:
      return "bool";
    case AttrKind::kType:
      return "::tensorloom::DType";
    case AttrKind::kShape:
      return "::tensorloom::Shape";
    case AttrKind::kTensor:
      return "::tensorloom::Tensor";
    default:
      return "::tensorloom::FunctionAttr";
  }
}

std::string StringText(std::string_view text) {
  std::string out = "\"";
  for (const unsigned char byte : text) {
    if (std::isprint(byte) != 0 && byte != '"' && byte != '\\') {
      out += static_cast<char>(byte);
    } else {
      out += StrCat("\\", byte / 64, byte / 8 % 8, byte % 8);
    }
  }
  return out + '"';
}

std::string FloatText(float value) {
  if (std::isinf(value)) {
    return StrCat(value < 0 ? "-" : "", "std::numeric_limits<float>::infinity()");
  }
  std::array<char, 32> text{};
  std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::scientific);
  return StrCat(text.data(), "f");
}

std::string TypeText(DType dtype) {
  return StrCat("::tensorloom::DType{", static_cast<int>(dtype), "} /* ", dtype, " */");
}

std::string ShapeText(const Shape& shape) {
  if (!shape.has_rank()) return "::tensorloom::Shape::Unknown()";
  return StrCat("::tensorloom::Shape{", StrJoin(shape.dims(), ", "), "}");
}

// The texts of a list's items, or of a single value that is stored as one item.
std::vector<std::string> ItemTexts(const AttrValue::Items& items) {
  if (!items.tensors.empty()) Fail(Code::kUnimplemented, "A tensor cannot be a default value");
  std::vector<std::string> texts;
  for (const std::string& item : items.strings) texts.push_back(StringText(item));
  for (const int64_t item : items.ints) texts.push_back(StrCat(item));
  for (const float item : items.floats) texts.push_back(FloatText(item));
  for (const DType item : items.types) texts.push_back(TypeText(item));
  for (const Shape& item : items.shapes) texts.push_back(ShapeText(item));
  for (const FunctionAttr& item : items.functions) {
    texts.push_back(StrCat("{", StringText(item.name), ", nullptr}"));
  }
  return texts;
}

}  // namespace

std::string Identifier(std::string_view name) {
  const bool is_reserved = kReserved.find(StrCat(" ", name, " ")) != std::string_view::npos;
  return StrCat(name, is_reserved ? "_" : "");
}

std::string PascalCase(std::string_view name) {
  std::string out;
  bool starts_word = true;
  for (const char letter : name) {
    if (letter != '_') out += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = letter == '_';
  }
  return out;
}

std::string FieldType(const AttrSignature& attr) {
  if (!attr.is_list) return ElementType(attr.kind);
  if (attr.kind == AttrKind::kInt) return "::tensorloom::Dims";
  if (attr.kind == AttrKind::kType) return "::tensorloom::DTypes";
  return StrCat("std::vector<", ElementType(attr.kind), ">");
}

std::string ParameterType(const AttrSignature& attr) {
  const bool is_small = attr.kind == AttrKind::kInt || attr.kind == AttrKind::kFloat ||
                        attr.kind == AttrKind::kBool || attr.kind == AttrKind::kType;
  return is_small && !attr.is_list ? FieldType(attr) : StrCat("const ", FieldType(attr), "&");
}

std::string ValueText(const AttrValue& value) {
  if (value.is_list()) return StrCat("{", StrJoin(ItemTexts(value.items()), ", "), "}");
  switch (value.kind()) {
    case AttrKind::kInt:
      return StrCat(value.integer());
    case AttrKind::kFloat:
      return FloatText(value.real());
    case AttrKind::kBool:
      return value.integer() != 0 ? "true" : "false";
    case AttrKind::kType:
      return TypeText(value.type());
    default:
      return ItemTexts(value.items()).at(0);
  }
}

std::string AttrValueExpression(const AttrSignature& attr, std::string_view expression) {
  if (attr.kind != AttrKind::kTensor) return std::string(expression);
  return StrCat("::tensorloom::TensorAttr::Of(", expression, ")");
}

}  // namespace tensorloom::generator
