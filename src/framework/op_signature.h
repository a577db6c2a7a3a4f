// The parts of an OpDef that the runtime acts on, free of protobuf's headers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/attrs.h"

namespace tensorloom {

// An input or output. Exactly one of `type`, `type_attr` and `type_list_attr` is set.
struct ArgSignature {
  bool is_list() const { return !number_attr.empty() || !type_list_attr.empty(); }

  std::string name;
  DType type = DType::kInvalid;
  std::string type_attr;
  std::string number_attr;
  std::string type_list_attr;
  // A reference to a first-generation variable, rather than its value.
  bool is_ref = false;
};

struct AttrSignature {
  // Throws unless `value` has the right type, reaches the minimum and is allowed.
  void Check(const AttrValue& value) const;

  std::string name;
  AttrKind kind = AttrKind::kNone;
  bool is_list = false;
  std::optional<AttrValue> default_value;
  // Of an int, or of a list's length.
  std::optional<int64_t> minimum;
  std::optional<AttrValue> allowed_values;
};

struct OpSignature {
  // Reads an encoded OpDef.
  static OpSignature Parse(std::string_view encoded);

  // Throws unless the names are well formed and the parts fit together.
  void Validate() const;
  const AttrSignature* FindAttr(std::string_view attr_name) const;

  std::string name;
  std::vector<ArgSignature> inputs;
  std::vector<ArgSignature> outputs;
  std::vector<AttrSignature> attrs;
  // The GraphDef version from which the op is refused.
  std::optional<int> deprecated_from;
  std::string deprecation_explanation;
  bool is_commutative = false;
  bool is_stateful = false;
};

// How many tensors an argument stands for, given a node's complete attributes.
int ArgSize(const ArgSignature& arg, const Attrs& attrs);
// The type of one of them.
DType ArgType(const ArgSignature& arg, const Attrs& attrs, int index);

}  // namespace tensorloom
