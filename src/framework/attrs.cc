#include "framework/attrs.h"

namespace tensorloom {

Attrs::Attrs() = default;
Attrs::Attrs(const Attrs& other) = default;
Attrs::Attrs(Attrs&& other) noexcept = default;
Attrs& Attrs::operator=(const Attrs& other) = default;
Attrs& Attrs::operator=(Attrs&& other) noexcept = default;
Attrs::~Attrs() = default;

Attrs::Attrs(std::initializer_list<Initializer> entries) {
  entries_.reserve(entries.size());
  for (const Initializer& entry : entries) Set(entry.name, entry.value);
}

void Attrs::Set(std::string_view name, const AttrValue& value) {
  const auto at = std::partition_point(entries_.begin(), entries_.end(),
                                       [&](const Entry& entry) { return entry.name < name; });
  if (at != entries_.end() && at->name == name) {
    at->value = value;
  } else {
    entries_.insert(at, {std::string(name), value});
  }
}

const AttrValue* Attrs::Find(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.name == name) return &entry.value;
  }
  return nullptr;
}

Attrs Attrs::Pick(std::initializer_list<std::string_view> names) const {
  Attrs picked;
  for (const std::string_view name : names) {
    if (const AttrValue* value = Find(name)) picked.Set(name, *value);
  }
  return picked;
}

void RequireAttrType(std::string_view name, const AttrValue& value, AttrKind kind, bool is_list) {
  TL_REQUIRE(value.is_list() == is_list && (value.kind() == kind || value.size() == 0), "Attr '",
             name, "' must be of type ", AttrTypeName(kind, is_list), ", but is ",
             AttrTypeName(value.kind(), value.is_list()));
}

const AttrValue& Attrs::Get(std::string_view name, AttrKind kind, bool is_list) const {
  const AttrValue* value = Find(name);
  TL_REQUIRE(value != nullptr, "Attr '", name, "' is missing");
  RequireAttrType(name, *value, kind, is_list);
  return *value;
}

int64_t Attrs::GetInt(std::string_view name) const {
  return Get(name, AttrKind::kInt, false).integer();
}
float Attrs::GetFloat(std::string_view name) const {
  return Get(name, AttrKind::kFloat, false).real();
}
bool Attrs::GetBool(std::string_view name) const {
  return Get(name, AttrKind::kBool, false).integer() != 0;
}
DType Attrs::GetType(std::string_view name) const {
  return Get(name, AttrKind::kType, false).type();
}
const std::string& Attrs::GetString(std::string_view name) const {
  return Get(name, AttrKind::kString, false).items().strings[0];
}
const Shape& Attrs::GetShape(std::string_view name) const {
  return Get(name, AttrKind::kShape, false).items().shapes[0];
}
const TensorAttr& Attrs::GetTensor(std::string_view name) const {
  return Get(name, AttrKind::kTensor, false).items().tensors[0];
}
const FunctionAttr& Attrs::GetFunction(std::string_view name) const {
  return Get(name, AttrKind::kFunction, false).items().functions[0];
}
const Dims& Attrs::GetInts(std::string_view name) const {
  return Get(name, AttrKind::kInt, true).items().ints;
}
const std::vector<float>& Attrs::GetFloats(std::string_view name) const {
  return Get(name, AttrKind::kFloat, true).items().floats;
}
const DTypes& Attrs::GetTypes(std::string_view name) const {
  return Get(name, AttrKind::kType, true).items().types;
}
const std::vector<std::string>& Attrs::GetStrings(std::string_view name) const {
  return Get(name, AttrKind::kString, true).items().strings;
}
const std::vector<Shape>& Attrs::GetShapes(std::string_view name) const {
  return Get(name, AttrKind::kShape, true).items().shapes;
}
const std::vector<FunctionAttr>& Attrs::GetFunctions(std::string_view name) const {
  return Get(name, AttrKind::kFunction, true).items().functions;
}

int64_t Attrs::GetIntOr(std::string_view name, int64_t fallback) const {
  return Has(name) ? GetInt(name) : fallback;
}
bool Attrs::GetBoolOr(std::string_view name, bool fallback) const {
  return Has(name) ? GetBool(name) : fallback;
}
std::string_view Attrs::GetStringOr(std::string_view name, std::string_view fallback) const {
  return Has(name) ? std::string_view(GetString(name)) : fallback;
}

bool Attrs::operator==(const Attrs& other) const { return entries_ == other.entries_; }

size_t Attrs::Hash() const {
  size_t hash = 0;
  for (const Entry& entry : entries_) hash = CombineHashes(hash, entry.value.Hash());
  return hash;
}

}  // namespace tensorloom
