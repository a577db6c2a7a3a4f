// The shape and tensor conversions of attr_proto.h.
#include "base/limits.h"
#include "base/quantized.h"
#include "framework/attr_proto.h"
#include "proto/tensor.pb.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

using tensorflow::TensorProto;

// `parts` values make one element: two for a complex number.
template <class T>
Tensor FromRepeated(DType dtype, const google::protobuf::RepeatedField<T>& values, int parts = 1) {
  return Tensor::FromBytes(dtype, {values.size() / parts},
                           std::as_bytes(std::span(values.data(), values.size())));
}

// Absent for a dtype whose values we do not read.
Tensor ListedValues(DType dtype, const TensorProto& proto) {
  if (IsHalf(dtype)) {
    const Tensor bits = Cast(FromRepeated(DType::kInt32, proto.half_val()), DType::kUInt16);
    return bits.Reinterpreted(dtype, bits.shape());
  }
  if (IsQuantizedByte(dtype)) {
    const Tensor bytes = ListedValues(BytesOfQuantized(dtype), proto);
    return bytes.Reinterpreted(dtype, bytes.shape());
  }
  if (IsSmallInteger(dtype) || dtype == DType::kInt32) {
    return Cast(FromRepeated(DType::kInt32, proto.int_val()), dtype);
  }
  switch (dtype) {
    case DType::kFloat32:
      return FromRepeated(dtype, proto.float_val());
    case DType::kFloat64:
      return FromRepeated(dtype, proto.double_val());
    case DType::kInt64:
      return FromRepeated(dtype, proto.int64_val());
    case DType::kUInt32:
      return FromRepeated(dtype, proto.uint32_val());
    case DType::kUInt64:
      return FromRepeated(dtype, proto.uint64_val());
    case DType::kBool:
      return FromRepeated(dtype, proto.bool_val());
    case DType::kComplex64:
      return FromRepeated(dtype, proto.scomplex_val(), 2);
    case DType::kComplex128:
      return FromRepeated(dtype, proto.dcomplex_val(), 2);
    case DType::kString: {
      const std::vector<std::string_view> texts(proto.string_val().begin(),
                                                proto.string_val().end());
      return Tensor::FromValues<std::string_view>({proto.string_val_size()}, texts);
    }
    default:
      return {};
  }
}

// Packed strings are all the lengths, as varints, and then all the bytes.
Tensor UnpackStrings(std::string_view content, int64_t count) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(content.data()),
                                                static_cast<int>(content.size()));
  std::vector<uint32_t> lengths;
  for (int64_t i = 0; i < count; ++i) {
    TL_REQUIRE(stream.ReadVarint32(&lengths.emplace_back()), "A stored string tensor is cut off");
  }
  content.remove_prefix(stream.CurrentPosition());
  std::vector<std::string_view> texts;
  for (const uint32_t length : lengths) {
    TL_REQUIRE(length <= content.size(), "A stored string tensor is cut off");
    texts.push_back(content.substr(0, length));
    content.remove_prefix(length);
  }
  return Tensor::FromValues<std::string_view>({count}, texts);
}

template <class T>
void ToRepeated(const Tensor& tensor, google::protobuf::RepeatedField<T>* values) {
  values->Add(tensor.data<T>(), tensor.data<T>() + tensor.size_in_bytes() / sizeof(T));
}

void ListValues(const Tensor& values, TensorProto& proto) {
  if (IsQuantizedByte(values.dtype())) {
    return ListValues(values.Reinterpreted(BytesOfQuantized(values.dtype()), values.shape()),
                      proto);
  }
  switch (values.dtype()) {
    case DType::kFloat16:
    case DType::kBFloat16:
      return ToRepeated(Cast(values.Reinterpreted(DType::kUInt16, values.shape()), DType::kInt32),
                        proto.mutable_half_val());
    case DType::kFloat32:
      return ToRepeated(values, proto.mutable_float_val());
    case DType::kFloat64:
      return ToRepeated(values, proto.mutable_double_val());
    case DType::kInt64:
      return ToRepeated(values, proto.mutable_int64_val());
    case DType::kUInt32:
      return ToRepeated(values, proto.mutable_uint32_val());
    case DType::kUInt64:
      return ToRepeated(values, proto.mutable_uint64_val());
    case DType::kBool:
      return ToRepeated(values, proto.mutable_bool_val());
    case DType::kComplex64:
      return ToRepeated(values, proto.mutable_scomplex_val());
    case DType::kComplex128:
      return ToRepeated(values, proto.mutable_dcomplex_val());
    case DType::kString:
      for (const std::string_view text : values.values<std::string_view>()) {
        proto.add_string_val(std::string(text));
      }
      return;
    default:
      return ToRepeated(Cast(values, DType::kInt32), proto.mutable_int_val());
  }
}

}  // namespace

DType DTypeFromProto(int number) {
  TL_REQUIRE(number >= 0 && number <= UINT8_MAX, number, " is not a DataType");
  return static_cast<DType>(number);
}

Shape FromProto(const tensorflow::TensorShapeProto& proto) {
  if (proto.unknown_rank()) return Shape::Unknown();
  TL_REQUIRE(proto.dim_size() <= kMaxRank, "Rank ", proto.dim_size(), " is above the limit of ",
             kMaxRank);
  Dims dims;
  // TensorFlow's optimiser writes sizes below -1 for dimensions that are unknown but equal.
  for (const auto& dim : proto.dim()) dims.push_back(std::max(dim.size(), kUnknownDim));
  return Shape(std::move(dims));
}

void ToProto(const Shape& shape, tensorflow::TensorShapeProto& proto) {
  proto.set_unknown_rank(!shape.has_rank());
  for (const int64_t size : shape.dims()) proto.add_dim()->set_size(size);
}

TensorAttr FromProto(const TensorProto& proto) {
  TensorAttr tensor;
  tensor.dtype = DTypeFromProto(proto.dtype());
  tensor.shape = FromProto(proto.tensor_shape());
  TL_REQUIRE(tensor.shape.is_known(), "A stored tensor has the incomplete shape ", tensor.shape);
  const int64_t size = tensor.shape.num_elements();
  const std::string& content = proto.tensor_content();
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
  if (!tensor.stored) tensor.opaque = EncodeMessage(proto);
  return tensor;
}

void ToProto(const TensorAttr& tensor, TensorProto& proto) {
  if (!tensor.stored) return DecodeMessage(tensor.opaque, proto, "TensorProto");
  proto.set_dtype(static_cast<tensorflow::DataType>(tensor.dtype));
  ToProto(tensor.shape, *proto.mutable_tensor_shape());
  if (tensor.is_packed) {
    proto.set_tensor_content(tensor.stored.data(), tensor.stored.size_in_bytes());
  } else {
    ListValues(tensor.stored, proto);
  }
}

}  // namespace tensorloom
