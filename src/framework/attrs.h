// A node's attributes, sorted by name.
#pragma once

#include <string>
#include <vector>

#include "framework/attr_value.h"

namespace tensorloom {

class Attrs {
 public:
  struct Entry {
    std::string name;
    AttrValue value;
    bool operator==(const Entry& other) const = default;
  };
  struct Initializer {
    std::string_view name;
    AttrValue value;
  };

  Attrs();
  Attrs(std::initializer_list<Initializer> entries);
  Attrs(const Attrs& other);
  Attrs(Attrs&& other) noexcept;
  Attrs& operator=(const Attrs& other);
  Attrs& operator=(Attrs&& other) noexcept;
  ~Attrs();

  void Set(std::string_view name, const AttrValue& value);
  const AttrValue* Find(std::string_view name) const;
  bool Has(std::string_view name) const { return Find(name) != nullptr; }
  // Just the named attributes; names that are absent are passed over.
  Attrs Pick(std::initializer_list<std::string_view> names) const;

  // These throw if the attribute is absent or of another type. An op's defaults are filled in.
  int64_t GetInt(std::string_view name) const;
  float GetFloat(std::string_view name) const;
  bool GetBool(std::string_view name) const;
  DType GetType(std::string_view name) const;
  const std::string& GetString(std::string_view name) const;
  const Shape& GetShape(std::string_view name) const;
  const TensorAttr& GetTensor(std::string_view name) const;
  const FunctionAttr& GetFunction(std::string_view name) const;
  const Dims& GetInts(std::string_view name) const;
  const std::vector<float>& GetFloats(std::string_view name) const;
  const DTypes& GetTypes(std::string_view name) const;
  const std::vector<std::string>& GetStrings(std::string_view name) const;
  const std::vector<Shape>& GetShapes(std::string_view name) const;
  const std::vector<FunctionAttr>& GetFunctions(std::string_view name) const;

  // For code shared by versions of an op, of which only some have the attribute.
  int64_t GetIntOr(std::string_view name, int64_t fallback) const;
  bool GetBoolOr(std::string_view name, bool fallback) const;
  std::string_view GetStringOr(std::string_view name, std::string_view fallback) const;

  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }

  bool operator==(const Attrs& other) const;
  size_t Hash() const;

 private:
  const AttrValue& Get(std::string_view name, AttrKind kind, bool is_list) const;

  std::vector<Entry> entries_;
};

// Throws unless `value` has the type; an empty list is a list of anything.
void RequireAttrType(std::string_view name, const AttrValue& value, AttrKind kind, bool is_list);

}  // namespace tensorloom
