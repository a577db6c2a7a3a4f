#include "framework/attr_proto.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/stubs/logging.h>

#include "framework/op_signature.h"
#include "proto/attr_value.pb.h"
#include "proto/op_def.pb.h"

namespace tensorloom {
namespace {

using AttrProto = tensorflow::AttrValue;

FunctionAttr FromProto(const tensorflow::NameAttrList& proto) {
  return {proto.name(), std::make_shared<Attrs>(tensorloom::FromProto(proto.attr()))};
}

void ToProto(const FunctionAttr& function, tensorflow::NameAttrList& proto) {
  proto.set_name(function.name);
  if (function.attrs) tensorloom::ToProto(*function.attrs, *proto.mutable_attr());
}

AttrValue FromProto(const AttrProto::ListValue& list) {
  AttrValue::Items items;
  AttrKind kind = AttrKind::kNone;
  const auto take = [&kind](AttrKind field_kind, const auto& field, auto& out, auto convert) {
    if (field.empty()) return;
    TL_REQUIRE(kind == AttrKind::kNone, "A list attr mixes values of different types");
    kind = field_kind;
    for (const auto& item : field) out.push_back(convert(item));
  };
  const auto same = [](const auto& item) { return item; };
  const auto converted = [](const auto& item) { return tensorloom::FromProto(item); };
  take(AttrKind::kString, list.s(), items.strings, same);
  take(AttrKind::kInt, list.i(), items.ints, same);
  take(AttrKind::kFloat, list.f(), items.floats, same);
  take(AttrKind::kBool, list.b(), items.ints, same);
  take(AttrKind::kType, list.type(), items.types, DTypeFromProto);
  take(AttrKind::kShape, list.shape(), items.shapes, converted);
  take(AttrKind::kTensor, list.tensor(), items.tensors, converted);
  take(AttrKind::kFunction, list.func(), items.functions,
       [](const auto& item) { return FromProto(item); });
  return {kind, true, std::move(items)};
}

void ToProto(const AttrValue& value, AttrProto::ListValue& list) {
  const AttrValue::Items& items = value.items();
  for (const std::string& text : items.strings) list.add_s(text);
  for (const int64_t integer : items.ints) {
    if (value.kind() == AttrKind::kBool) {
      list.add_b(integer != 0);
    } else {
      list.add_i(integer);
    }
  }
  for (const float real : items.floats) list.add_f(real);
  for (const DType type : items.types) list.add_type(static_cast<tensorflow::DataType>(type));
  for (const Shape& shape : items.shapes) tensorloom::ToProto(shape, *list.add_shape());
  for (const TensorAttr& tensor : items.tensors) tensorloom::ToProto(tensor, *list.add_tensor());
  for (const FunctionAttr& function : items.functions) ToProto(function, *list.add_func());
}

ArgSignature FromProto(const tensorflow::OpDef::ArgDef& arg) {
  return {arg.name(),        DTypeFromProto(arg.type()), arg.type_attr(),
          arg.number_attr(), arg.type_list_attr(),       arg.is_ref()};
}

AttrSignature FromProto(const tensorflow::OpDef::AttrDef& def) {
  AttrSignature attr;
  attr.name = def.name();
  attr.is_list = def.type().starts_with("list(");
  for (int number = 1; number < static_cast<int>(AttrKind::kPlaceholder); ++number) {
    const auto kind = static_cast<AttrKind>(number);
    if (AttrTypeName(kind, attr.is_list) == def.type()) attr.kind = kind;
  }
  TL_REQUIRE(attr.kind != AttrKind::kNone, "Attr '", attr.name, "' has the unknown type '",
             def.type(), "'");
  if (def.has_default_value()) attr.default_value = tensorloom::FromProto(def.default_value());
  if (def.has_minimum()) attr.minimum = def.minimum();
  if (def.has_allowed_values()) attr.allowed_values = tensorloom::FromProto(def.allowed_values());
  return attr;
}

}  // namespace

void DecodeMessage(std::string_view bytes, google::protobuf::MessageLite& message,
                   std::string_view what) {
  TL_REQUIRE(bytes.size() <= INT32_MAX, "A ", what, " cannot be larger than 2 GB");
  // Protobuf would also print what it dislikes.
  const google::protobuf::LogSilencer silencer;
  // It copies from the pointer even if there are no bytes.
  if (bytes.empty()) bytes = "";
  TL_REQUIRE(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())), "These ",
             bytes.size(), " bytes are not a valid ", what,
             ": they are cut off, damaged or of another format");
}

std::string EncodeMessage(const google::protobuf::MessageLite& message) {
  const size_t size = message.ByteSizeLong();
  if (size > INT32_MAX) Fail(Code::kResourceExhausted, "A protobuf cannot be larger than 2 GB");
  std::string bytes(size, '\0');
  google::protobuf::io::ArrayOutputStream array(bytes.data(), static_cast<int>(size));
  google::protobuf::io::CodedOutputStream stream(&array);
  stream.SetSerializationDeterministic(true);
  message.SerializeWithCachedSizes(&stream);
  stream.Trim();
  return bytes;
}

AttrValue FromProto(const AttrProto& proto) {
  switch (proto.value_case()) {
    case AttrProto::kS:
      return proto.s();
    case AttrProto::kI:
      return int64_t{proto.i()};
    case AttrProto::kF:
      return proto.f();
    case AttrProto::kB:
      return proto.b();
    case AttrProto::kType:
      return DTypeFromProto(proto.type());
    case AttrProto::kShape:
      return FromProto(proto.shape());
    case AttrProto::kTensor:
      return FromProto(proto.tensor());
    case AttrProto::kFunc:
      return FromProto(proto.func());
    case AttrProto::kList:
      return FromProto(proto.list());
    case AttrProto::kPlaceholder: {
      AttrValue::Items items;
      items.strings.push_back(proto.placeholder());
      return {AttrKind::kPlaceholder, false, std::move(items)};
    }
    default:
      // Old files write an empty list as no value at all.
      return {AttrKind::kNone, true, {}};
  }
}

void ToProto(const AttrValue& value, AttrProto& proto) {
  if (value.is_list()) return ToProto(value, *proto.mutable_list());
  const AttrValue::Items& items = value.items();
  switch (value.kind()) {
    case AttrKind::kString:
      return proto.set_s(items.strings[0]);
    case AttrKind::kInt:
      return proto.set_i(value.integer());
    case AttrKind::kFloat:
      return proto.set_f(value.real());
    case AttrKind::kBool:
      return proto.set_b(value.integer() != 0);
    case AttrKind::kType:
      return proto.set_type(static_cast<tensorflow::DataType>(value.type()));
    case AttrKind::kShape:
      return ToProto(items.shapes[0], *proto.mutable_shape());
    case AttrKind::kTensor:
      return ToProto(items.tensors[0], *proto.mutable_tensor());
    case AttrKind::kFunction:
      return ToProto(items.functions[0], *proto.mutable_func());
    case AttrKind::kPlaceholder:
      return proto.set_placeholder(items.strings[0]);
    case AttrKind::kNone:
      return;
  }
}

Attrs FromProto(const AttrMap& map) {
  Attrs attrs;
  for (const auto& entry : map) attrs.Set(entry.first, FromProto(entry.second));
  return attrs;
}

void ToProto(const Attrs& attrs, AttrMap& map) {
  for (const Attrs::Entry& entry : attrs) ToProto(entry.value, map[entry.name]);
}

OpSignature FromProto(const tensorflow::OpDef& proto) {
  OpSignature signature;
  signature.name = proto.name();
  for (const auto& arg : proto.input_arg()) signature.inputs.push_back(FromProto(arg));
  for (const auto& arg : proto.output_arg()) signature.outputs.push_back(FromProto(arg));
  for (const auto& attr : proto.attr()) signature.attrs.push_back(FromProto(attr));
  if (proto.has_deprecation()) {
    signature.deprecated_from = proto.deprecation().version();
    signature.deprecation_explanation = proto.deprecation().explanation();
  }
  signature.is_commutative = proto.is_commutative();
  // Ops such as AssignAdd are not marked, but act on the variable that they are given.
  signature.is_stateful =
      proto.is_stateful() || std::any_of(signature.inputs.begin(), signature.inputs.end(),
                                         [](const ArgSignature& arg) { return arg.is_ref; });
  return signature;
}

OpSignature OpSignature::Parse(std::string_view encoded) {
  tensorflow::OpDef def;
  DecodeMessage(encoded, def, "OpDef");
  return FromProto(def);
}

AttrValue DecodeAttrValue(std::string_view bytes) {
  AttrProto proto;
  DecodeMessage(bytes, proto, "AttrValue");
  return FromProto(proto);
}

std::string EncodeAttrValue(const AttrValue& value) {
  AttrProto proto;
  ToProto(value, proto);
  return EncodeMessage(proto);
}

}  // namespace tensorloom
