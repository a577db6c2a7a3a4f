// The shape and tensor conversions of attr_proto.h.
#include "base/limits.h"
#include "base/quantized.h"
#include "framework/attr_proto.h"
#include "proto/tensor.pb.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

using tensorflow::TensorProto;
using tensorflow::TensorShapeProto;

// The field that lists the values of a dtype. Its number is 0 for those that we do not read.
struct ValueList {
  int number;
  WireType type;
  // Of the integers that stand for the elements, if they are varints.
  DType integers = DType::kInvalid;
};

ValueList ValueListOf(DType dtype) {
  if (IsHalf(dtype)) return {TensorProto::kHalfValFieldNumber, WireType::kVarint, DType::kUInt16};
  if (IsQuantizedByte(dtype)) dtype = BytesOfQuantized(dtype);
  if (IsSmallInteger(dtype) || dtype == DType::kInt32) {
    return {TensorProto::kIntValFieldNumber, WireType::kVarint, dtype};
  }
  switch (dtype) {
    case DType::kFloat32:
      return {TensorProto::kFloatValFieldNumber, WireType::kFixed32};
    case DType::kFloat64:
      return {TensorProto::kDoubleValFieldNumber, WireType::kFixed64};
    case DType::kComplex64:
      return {TensorProto::kScomplexValFieldNumber, WireType::kFixed32};
    case DType::kComplex128:
      return {TensorProto::kDcomplexValFieldNumber, WireType::kFixed64};
    case DType::kInt64:
      return {TensorProto::kInt64ValFieldNumber, WireType::kVarint, dtype};
    case DType::kUInt32:
      return {TensorProto::kUint32ValFieldNumber, WireType::kVarint, dtype};
    case DType::kUInt64:
      return {TensorProto::kUint64ValFieldNumber, WireType::kVarint, dtype};
    case DType::kBool:
      return {TensorProto::kBoolValFieldNumber, WireType::kVarint, dtype};
    case DType::kString:
      return {TensorProto::kStringValFieldNumber, WireType::kDelimited};
    default:
      return {0, WireType::kDelimited};
  }
}

Tensor StringVector(const std::vector<std::string_view>& texts) {
  return Tensor::FromValues<std::string_view>({std::ssize(texts)}, texts);
}

// Absent for a dtype whose values we do not read.
Tensor ListedValues(DType dtype, const WireMessage& proto) {
  const auto [number, type, integers] = ValueListOf(dtype);
  if (number == 0) return {};
  if (type == WireType::kDelimited) return StringVector(proto.List(number));
  if (type == WireType::kVarint) {
    const Dims values = proto.Varints(number);
    const Shape shape{std::ssize(values)};
    return Cast(Tensor::FromValues<int64_t>(shape, values), integers).Reinterpreted(dtype, shape);
  }
  const std::string bytes = proto.Packed(number, type);
  return Tensor::FromBytes(dtype, {static_cast<int64_t>(bytes.size() / SizeOf(dtype))},
                           std::as_bytes(std::span(bytes)));
}

// Packed strings are all the lengths, as varints, and then all the bytes.
Tensor UnpackStrings(std::string_view content, int64_t count) {
  std::string_view lengths = content;
  uint64_t length = 0;
  for (int64_t i = 0; i < count; ++i) {
    TL_REQUIRE(TakeVarint(content, length), "A stored string tensor is cut off");
  }
  std::vector<std::string_view> texts;
  while (std::ssize(texts) < count && TakeVarint(lengths, length)) {
    TL_REQUIRE(length <= content.size(), "A stored string tensor is cut off");
    texts.push_back(content.substr(0, static_cast<size_t>(length)));
    content.remove_prefix(texts.back().size());
  }
  return StringVector(texts);
}

void AddValues(WireWriter& proto, const Tensor& values, bool is_packed) {
  const auto [number, type, integers] = ValueListOf(values.dtype());
  if (is_packed || type == WireType::kFixed32 || type == WireType::kFixed64) {
    proto.SetBorrowedBytes(is_packed ? TensorProto::kTensorContentFieldNumber : number,
                           {values.data(), values.size_in_bytes()});
  } else if (values.dtype() == DType::kString) {
    for (const auto text : values.values<std::string_view>()) proto.AddBytes(number, text);
  } else {
    if (number == 0) Fail(Code::kUnimplemented, "Cannot store ", values.dtype(), " values");
    const Tensor wide = Cast(values.Reinterpreted(integers, values.shape()), DType::kInt64);
    proto.SetVarints(number, wide.values<int64_t>());
  }
}

}  // namespace

DType DTypeFromProto(int number) {
  TL_REQUIRE(number >= 0 && number <= UINT8_MAX, number, " is not a DataType");
  return static_cast<DType>(number);
}

Shape ShapeFromProto(const WireMessage& proto) {
  if (proto.Bool(TensorShapeProto::kUnknownRankFieldNumber)) return Shape::Unknown();
  const std::vector<std::string_view> listed = proto.List(TensorShapeProto::kDimFieldNumber);
  TL_REQUIRE(std::ssize(listed) <= kMaxRank, "Rank ", listed.size(), " is above the limit of ",
             kMaxRank);
  Dims dims;
  for (const std::string_view dim : listed) {
    // TensorFlow's optimiser writes sizes below -1 for dimensions that are unknown but equal.
    dims.push_back(
        std::max(WireMessage(dim).Int64(TensorShapeProto::Dim::kSizeFieldNumber), kUnknownDim));
  }
  return Shape(std::move(dims));
}

WireWriter ToProto(const Shape& shape) {
  WireWriter proto;
  for (const int64_t size : shape.dims()) {
    proto.AddMessage(TensorShapeProto::kDimFieldNumber,
                     WireWriter().SetInt(TensorShapeProto::Dim::kSizeFieldNumber, size));
  }
  if (!shape.has_rank()) proto.AddInt(TensorShapeProto::kUnknownRankFieldNumber, 1);
  return proto;
}

TensorAttr TensorFromProto(const WireMessage& proto) {
  TensorAttr tensor;
  tensor.dtype = DTypeFromProto(proto.Int32(TensorProto::kDtypeFieldNumber));
  tensor.shape = ShapeFromProto(proto.Message(TensorProto::kTensorShapeFieldNumber));
  TL_REQUIRE(tensor.shape.is_known(), "A stored tensor has the incomplete shape ", tensor.shape);
  const int64_t size = tensor.shape.num_elements();
  const std::string_view content = proto.Bytes(TensorProto::kTensorContentFieldNumber);
  if (content.empty()) {
    tensor.stored = ListedValues(tensor.dtype, proto);
    // TensorFlow ignores values beyond the last element.
    if (tensor.stored && tensor.stored.dim(0) > size) tensor.stored = tensor.stored.View(0, {size});
  } else if (IsFixedWidth(tensor.dtype) && SizeOf(tensor.dtype) != 0) {
    tensor.is_packed = true;
    tensor.stored = Tensor::FromBytes(tensor.dtype, tensor.shape, std::as_bytes(std::span(content)))
                        .Reshaped({size});
  } else if (tensor.dtype == DType::kString) {
    tensor.stored = UnpackStrings(content, size);
  }
  if (!tensor.stored) tensor.opaque = proto.Without({});
  return tensor;
}

WireWriter ToProto(const TensorAttr& tensor) {
  WireWriter proto;
  if (tensor.stored) {
    proto.SetInt(TensorProto::kDtypeFieldNumber, static_cast<int>(tensor.dtype));
    proto.AddMessage(TensorProto::kTensorShapeFieldNumber, ToProto(tensor.shape));
    AddValues(proto, tensor.stored, tensor.is_packed);
  } else {
    proto.AddEncoded(tensor.opaque);
  }
  return proto;
}

}  // namespace tensorloom
