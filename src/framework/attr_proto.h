// Attributes, shapes and tensors to and from their protobuf messages.
#pragma once

#include "base/wire_writer.h"
#include "framework/attrs.h"
#include "framework/messages.h"

namespace tensorloom {

struct OpSignature;

// The messages have been checked, as parts of one that ParseMessage took.
DType DTypeFromProto(int number);
Shape ShapeFromProto(const WireMessage& proto);
TensorAttr TensorFromProto(const WireMessage& proto);
AttrValue AttrFromProto(const WireMessage& proto);
// From the map that is field `number`.
Attrs AttrsFromProto(const WireMessage& proto, int number);
OpSignature SignatureFromProto(const WireMessage& proto);

// The writers borrow the elements of tensors.
WireWriter ToProto(const Shape& shape);
WireWriter ToProto(const TensorAttr& tensor);
WireWriter ToProto(const AttrValue& value);
// As a map in key order, so equal attributes give equal bytes.
void AddAttrs(WireWriter& proto, int number, const Attrs& attrs);

AttrValue DecodeAttrValue(std::string_view bytes);
std::string EncodeAttrValue(const AttrValue& value);

}  // namespace tensorloom
