#include "framework/attr_proto.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "framework/op_signature.h"
#include "proto/attr_value.pb.h"
#include "proto/op_def.pb.h"

namespace tensorloom {
namespace {

// The generated classes only supply the numbers of fields.
using tensorflow::NameAttrList;
using tensorflow::OpDef;
using AttrProto = tensorflow::AttrValue;
using ListProto = AttrProto::ListValue;

FunctionAttr FunctionFromProto(const WireMessage& proto) {
  return {std::string(proto.Bytes(NameAttrList::kNameFieldNumber)),
          std::make_shared<Attrs>(AttrsFromProto(proto, NameAttrList::kAttrFieldNumber))};
}

WireWriter FunctionToProto(const FunctionAttr& function) {
  WireWriter proto;
  proto.SetBytes(NameAttrList::kNameFieldNumber, function.name);
  if (function.attrs) AddAttrs(proto, NameAttrList::kAttrFieldNumber, *function.attrs);
  return proto;
}

AttrValue ListFromProto(const WireMessage& list) {
  AttrValue::Items items;
  AttrKind kind = AttrKind::kNone;
  const auto found = [&kind](AttrKind item_kind) {
    TL_REQUIRE(kind == AttrKind::kNone || kind == item_kind,
               "A list attr mixes values of different types");
    kind = item_kind;
  };
  for (const WireField& field : list.fields()) {
    if (field.type != WireType::kDelimited) continue;
    if (field.number == ListProto::kSFieldNumber) {
      found(AttrKind::kString);
      items.strings.push_back(std::string(field.contents));
    } else if (field.number == ListProto::kShapeFieldNumber) {
      found(AttrKind::kShape);
      items.shapes.push_back(ShapeFromProto(WireMessage(field.contents)));
    } else if (field.number == ListProto::kTensorFieldNumber) {
      found(AttrKind::kTensor);
      items.tensors.push_back(TensorFromProto(WireMessage(field.contents)));
    } else if (field.number == ListProto::kFuncFieldNumber) {
      found(AttrKind::kFunction);
      items.functions.push_back(FunctionFromProto(WireMessage(field.contents)));
    }
  }
  items.ints = list.Varints(ListProto::kIFieldNumber);
  if (!items.ints.empty()) found(AttrKind::kInt);
  if (const std::string bits = list.Packed(ListProto::kFFieldNumber, WireType::kFixed32);
      !bits.empty()) {
    found(AttrKind::kFloat);
    items.floats = std::vector<float>(bits.size() / sizeof(float));
    std::memcpy(items.floats.data(), bits.data(), bits.size());
  }
  for (const int64_t flag : list.Varints(ListProto::kBFieldNumber)) {
    found(AttrKind::kBool);
    items.ints.push_back(flag != 0 ? 1 : 0);
  }
  for (const int64_t type : list.Varints(ListProto::kTypeFieldNumber)) {
    found(AttrKind::kType);
    items.types.push_back(DTypeFromProto(static_cast<int>(type)));
  }
  return {kind, true, std::move(items)};
}

WireWriter ListToProto(const AttrValue& value) {
  const AttrValue::Items& items = value.items();
  WireWriter list;
  for (const std::string& text : items.strings) list.AddBytes(ListProto::kSFieldNumber, text);
  list.SetVarints(
      value.kind() == AttrKind::kBool ? ListProto::kBFieldNumber : ListProto::kIFieldNumber,
      items.ints);
  list.SetBytes(ListProto::kFFieldNumber, {reinterpret_cast<const char*>(items.floats.data()),
                                           items.floats.size() * sizeof(float)});
  Dims types;
  for (const DType type : items.types) types.push_back(static_cast<int>(type));
  list.SetVarints(ListProto::kTypeFieldNumber, types);
  for (const Shape& shape : items.shapes) {
    list.AddMessage(ListProto::kShapeFieldNumber, ToProto(shape));
  }
  for (const TensorAttr& tensor : items.tensors) {
    list.AddMessage(ListProto::kTensorFieldNumber, ToProto(tensor));
  }
  for (const FunctionAttr& function : items.functions) {
    list.AddMessage(ListProto::kFuncFieldNumber, FunctionToProto(function));
  }
  return list;
}

// The number of the last field that is one of the choices, or 0.
int ValueCase(const WireMessage& proto) {
  int found = 0;
  for (const WireField& field : proto.fields()) {
    const int number = field.number;
    const bool is_varint =
        number == AttrProto::kI || number == AttrProto::kB || number == AttrProto::kType;
    const WireType type = is_varint                 ? WireType::kVarint
                          : number == AttrProto::kF ? WireType::kFixed32
                                                    : WireType::kDelimited;
    if (number <= AttrProto::kFunc && field.type == type) found = number;
  }
  return found;
}

void AddArgs(const WireMessage& proto, int number, std::vector<ArgSignature>& args) {
  using ArgDef = OpDef::ArgDef;
  for (const std::string_view encoded : proto.List(number)) {
    const WireMessage def(encoded);
    ArgSignature& arg = args.emplace_back();
    arg.name = def.Bytes(ArgDef::kNameFieldNumber);
    arg.type = DTypeFromProto(def.Int32(ArgDef::kTypeFieldNumber));
    arg.type_attr = def.Bytes(ArgDef::kTypeAttrFieldNumber);
    arg.number_attr = def.Bytes(ArgDef::kNumberAttrFieldNumber);
    arg.type_list_attr = def.Bytes(ArgDef::kTypeListAttrFieldNumber);
    arg.is_ref = def.Bool(ArgDef::kIsRefFieldNumber);
  }
}

void ReadAttrDef(const WireMessage& def, AttrSignature& attr) {
  using AttrDef = OpDef::AttrDef;
  const std::string_view type = def.Bytes(AttrDef::kTypeFieldNumber);
  attr.name = def.Bytes(AttrDef::kNameFieldNumber);
  attr.is_list = type.starts_with("list(");
  for (int number = 1; number < static_cast<int>(AttrKind::kPlaceholder); ++number) {
    const auto kind = static_cast<AttrKind>(number);
    if (AttrTypeName(kind, attr.is_list) == type) attr.kind = kind;
  }
  TL_REQUIRE(attr.kind != AttrKind::kNone, "Attr '", attr.name, "' has the unknown type '", type,
             "'");
  const auto read = [&def](int number, std::optional<AttrValue>& value) {
    if (def.Has(number)) value = AttrFromProto(def.Message(number));
  };
  read(AttrDef::kDefaultValueFieldNumber, attr.default_value);
  read(AttrDef::kAllowedValuesFieldNumber, attr.allowed_values);
  if (def.Bool(AttrDef::kHasMinimumFieldNumber)) {
    attr.minimum = def.Int64(AttrDef::kMinimumFieldNumber);
  }
}

}  // namespace

AttrValue AttrFromProto(const WireMessage& proto) {
  const int number = ValueCase(proto);
  switch (number) {
    case AttrProto::kS:
      return std::string(proto.Bytes(number));
    case AttrProto::kI:
      return proto.Int64(number);
    case AttrProto::kF:
      return std::bit_cast<float>(proto.Fixed32(number));
    case AttrProto::kB:
      return proto.Bool(number);
    case AttrProto::kType:
      return DTypeFromProto(proto.Int32(number));
    case AttrProto::kShape:
      return ShapeFromProto(proto.Message(number));
    case AttrProto::kTensor:
      return TensorFromProto(proto.Message(number));
    case AttrProto::kFunc:
      return FunctionFromProto(proto.Message(number));
    case AttrProto::kList:
      return ListFromProto(proto.Message(number));
    case AttrProto::kPlaceholder: {
      AttrValue::Items items;
      items.strings.push_back(std::string(proto.Bytes(number)));
      return {AttrKind::kPlaceholder, false, std::move(items)};
    }
    default:
      // Old files write an empty list as no value at all.
      return {AttrKind::kNone, true, {}};
  }
}

WireWriter ToProto(const AttrValue& value) {
  WireWriter proto;
  const AttrValue::Items& items = value.items();
  const AttrKind kind = value.kind();
  if (value.is_list()) {
    proto.AddMessage(AttrProto::kList, ListToProto(value));
  } else if (kind == AttrKind::kString || kind == AttrKind::kPlaceholder) {
    proto.AddBytes(kind == AttrKind::kString ? AttrProto::kS : AttrProto::kPlaceholder,
                   items.strings[0]);
  } else if (kind == AttrKind::kInt || kind == AttrKind::kType) {
    proto.AddInt(kind == AttrKind::kInt ? AttrProto::kI : AttrProto::kType, value.integer());
  } else if (kind == AttrKind::kBool) {
    proto.AddInt(AttrProto::kB, value.integer() != 0 ? 1 : 0);
  } else if (kind == AttrKind::kFloat) {
    proto.AddFixed32(AttrProto::kF, std::bit_cast<uint32_t>(value.real()));
  } else if (kind == AttrKind::kShape) {
    proto.AddMessage(AttrProto::kShape, ToProto(items.shapes[0]));
  } else if (kind == AttrKind::kTensor) {
    proto.AddMessage(AttrProto::kTensor, ToProto(items.tensors[0]));
  } else if (kind == AttrKind::kFunction) {
    proto.AddMessage(AttrProto::kFunc, FunctionToProto(items.functions[0]));
  }
  return proto;
}

Attrs AttrsFromProto(const WireMessage& proto, int number) {
  Attrs attrs;
  for (const std::string_view encoded : proto.List(number)) {
    const WireMessage entry(encoded);
    attrs.Set(entry.Bytes(kMapKey), AttrFromProto(entry.Message(kMapValue)));
  }
  return attrs;
}

void AddAttrs(WireWriter& proto, int number, const Attrs& attrs) {
  for (const auto& [name, value] : attrs) {
    proto.AddMessage(number,
                     WireWriter().AddBytes(kMapKey, name).AddMessage(kMapValue, ToProto(value)));
  }
}

OpSignature SignatureFromProto(const WireMessage& proto) {
  OpSignature signature;
  signature.name = proto.Bytes(OpDef::kNameFieldNumber);
  AddArgs(proto, OpDef::kInputArgFieldNumber, signature.inputs);
  AddArgs(proto, OpDef::kOutputArgFieldNumber, signature.outputs);
  for (const std::string_view def : proto.List(OpDef::kAttrFieldNumber)) {
    ReadAttrDef(WireMessage(def), signature.attrs.emplace_back());
  }
  if (proto.Has(OpDef::kDeprecationFieldNumber)) {
    using tensorflow::OpDeprecation;
    const WireMessage deprecation = proto.Message(OpDef::kDeprecationFieldNumber);
    signature.deprecated_from = deprecation.Int32(OpDeprecation::kVersionFieldNumber);
    signature.deprecation_explanation = deprecation.Bytes(OpDeprecation::kExplanationFieldNumber);
  }
  signature.is_commutative = proto.Bool(OpDef::kIsCommutativeFieldNumber);
  // Ops such as AssignAdd are not marked, but act on the variable that they are given.
  signature.is_stateful = proto.Bool(OpDef::kIsStatefulFieldNumber) ||
                          std::ranges::any_of(signature.inputs, &ArgSignature::is_ref);
  return signature;
}

OpSignature OpSignature::Parse(std::string_view encoded) {
  return SignatureFromProto(ParseMessage(encoded, MessageType::kOpDef));
}

AttrValue DecodeAttrValue(std::string_view bytes) {
  return AttrFromProto(ParseMessage(bytes, MessageType::kAttrValue));
}

std::string EncodeAttrValue(const AttrValue& value) { return ToProto(value).Finish(); }

}  // namespace tensorloom
