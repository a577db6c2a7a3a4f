// Attributes, shapes and tensors to and from their protobuf messages.
#pragma once

#include "framework/attrs.h"

namespace google::protobuf {
class MessageLite;
template <class Key, class Value>
class Map;
}  // namespace google::protobuf

namespace tensorflow {
class AttrValue;
class OpDef;
class TensorProto;
class TensorShapeProto;
}  // namespace tensorflow

namespace tensorloom {

struct OpSignature;

using AttrMap = google::protobuf::Map<std::string, tensorflow::AttrValue>;

// Throws INVALID_ARGUMENT, naming `what`, if the bytes are not such a message.
void DecodeMessage(std::string_view bytes, google::protobuf::MessageLite& message,
                   std::string_view what);
// Maps are written in key order, so equal messages give equal bytes.
std::string EncodeMessage(const google::protobuf::MessageLite& message);

DType DTypeFromProto(int number);
Shape FromProto(const tensorflow::TensorShapeProto& proto);
TensorAttr FromProto(const tensorflow::TensorProto& proto);
AttrValue FromProto(const tensorflow::AttrValue& proto);
Attrs FromProto(const AttrMap& map);
OpSignature FromProto(const tensorflow::OpDef& proto);

void ToProto(const Shape& shape, tensorflow::TensorShapeProto& proto);
void ToProto(const TensorAttr& tensor, tensorflow::TensorProto& proto);
void ToProto(const AttrValue& value, tensorflow::AttrValue& proto);
void ToProto(const Attrs& attrs, AttrMap& map);

// For callers that need not see protobuf's headers.
AttrValue DecodeAttrValue(std::string_view bytes);
std::string EncodeAttrValue(const AttrValue& value);

}  // namespace tensorloom
