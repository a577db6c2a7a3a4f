#include "framework/op_signature.h"

#include <set>

#include "base/limits.h"

namespace tensorloom {
namespace {

bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsWordCharacter(char c) {
  return IsUpper(c) || IsLower(c) || (c >= '0' && c <= '9') || c == '_';
}

void ValidateOpName(std::string_view name) {
  TL_REQUIRE(!name.starts_with('_'), "Op name '", name,
             "' is invalid: a leading underscore is reserved for internal ops");
  TL_REQUIRE(!name.empty() && IsUpper(name[0]) &&
                 std::all_of(name.begin(), name.end(),
                             [](char c) { return IsWordCharacter(c) || c == '>'; }),
             "Op name '", name, "' is invalid: it must match [A-Z][a-zA-Z0-9>_]*");
}

void ValidateMemberName(std::string_view name, std::set<std::string_view>& taken) {
  TL_REQUIRE(!name.empty() && (IsUpper(name[0]) || IsLower(name[0])) &&
                 std::all_of(name.begin(), name.end(), IsWordCharacter),
             "The name '", name, "' is invalid: it must match [a-zA-Z][a-zA-Z0-9_]*");
  TL_REQUIRE(taken.insert(name).second, "The name '", name, "' is used twice");
}

void ValidateAttr(const AttrSignature& attr) {
  TL_REQUIRE(!attr.minimum || attr.is_list || attr.kind == AttrKind::kInt, "Attr '", attr.name,
             "' has a minimum, which only an int or a list can have");
  if (attr.allowed_values) {
    TL_REQUIRE(attr.kind == AttrKind::kType || attr.kind == AttrKind::kString, "Attr '", attr.name,
               "' has allowed values, which only types and strings can have");
    RequireAttrType(attr.name, *attr.allowed_values, attr.kind, true);
  }
  if (attr.default_value) attr.Check(*attr.default_value);
}

void ValidateArg(const OpSignature& op, const ArgSignature& arg) {
  const int sources = static_cast<int>(arg.type != DType::kInvalid) +
                      static_cast<int>(!arg.type_attr.empty()) +
                      static_cast<int>(!arg.type_list_attr.empty());
  TL_REQUIRE(sources == 1, "Argument '", arg.name,
             "' needs exactly one of type, type_attr and type_list_attr");
  TL_REQUIRE(arg.number_attr.empty() || arg.type_list_attr.empty(), "Argument '", arg.name,
             "' cannot have both number_attr and type_list_attr");
  const auto require_attr = [&](const std::string& name, AttrKind kind, bool is_list) {
    if (name.empty()) return;
    const AttrSignature* attr = op.FindAttr(name);
    TL_REQUIRE(attr != nullptr && attr->kind == kind && attr->is_list == is_list, "Argument '",
               arg.name, "' needs an attr '", name, "' of type ", AttrTypeName(kind, is_list));
  };
  require_attr(arg.type_attr, AttrKind::kType, false);
  require_attr(arg.number_attr, AttrKind::kInt, false);
  require_attr(arg.type_list_attr, AttrKind::kType, true);
}

template <class Range, class T>
bool Contains(const Range& range, const T& item) {
  return std::find(range.begin(), range.end(), item) != range.end();
}

bool IsAllowed(const AttrValue& value, const AttrValue::Items& allowed) {
  const AttrValue::Items& items = value.items();
  if (value.kind() == AttrKind::kType && !value.is_list()) {
    return Contains(allowed.types, value.type());
  }
  return std::all_of(items.types.begin(), items.types.end(),
                     [&](DType type) { return Contains(allowed.types, type); }) &&
         std::all_of(items.strings.begin(), items.strings.end(),
                     [&](const std::string& text) { return Contains(allowed.strings, text); });
}

}  // namespace

void AttrSignature::Check(const AttrValue& value) const {
  RequireAttrType(name, value, kind, is_list);
  if (minimum) {
    const int64_t amount = is_list ? static_cast<int64_t>(value.size()) : value.integer();
    TL_REQUIRE(amount >= *minimum, is_list ? "The length of attr '" : "Attr '", name, "' is ",
               amount, ", but must be at least ", *minimum);
  }
  TL_REQUIRE(!allowed_values || IsAllowed(value, allowed_values->items()), "Attr '", name, "' is ",
             value, ", but the allowed values are ", *allowed_values);
}

void OpSignature::Validate() const {
  ValidateOpName(name);
  std::set<std::string_view> call_names;
  std::set<std::string_view> output_names;
  for (const AttrSignature& attr : attrs) {
    ValidateMemberName(attr.name, call_names);
    ValidateAttr(attr);
  }
  for (const ArgSignature& arg : inputs) {
    ValidateMemberName(arg.name, call_names);
    ValidateArg(*this, arg);
  }
  for (const ArgSignature& arg : outputs) {
    ValidateMemberName(arg.name, output_names);
    ValidateArg(*this, arg);
  }
}

const AttrSignature* OpSignature::FindAttr(std::string_view attr_name) const {
  for (const AttrSignature& attr : attrs) {
    if (attr.name == attr_name) return &attr;
  }
  return nullptr;
}

int ArgSize(const ArgSignature& arg, const Attrs& attrs) {
  if (!arg.type_list_attr.empty())
    return static_cast<int>(attrs.GetTypes(arg.type_list_attr).size());
  if (arg.number_attr.empty()) return 1;
  const int64_t size = attrs.GetInt(arg.number_attr);
  TL_REQUIRE(size >= 0 && size <= kMaxNodeArity, "Attr '", arg.number_attr, "' is ", size,
             ", which is not in [0, ", kMaxNodeArity, "]");
  return static_cast<int>(size);
}

DType ArgType(const ArgSignature& arg, const Attrs& attrs, int index) {
  if (!arg.type_list_attr.empty()) return WithoutRef(attrs.GetTypes(arg.type_list_attr)[index]);
  return WithoutRef(arg.type_attr.empty() ? arg.type : attrs.GetType(arg.type_attr));
}

}  // namespace tensorloom
