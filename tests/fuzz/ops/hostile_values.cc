#include "ops/hostile_values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/quantized.h"
#include "tensor/cast.h"

namespace tensorloom::fuzz {
namespace {

// Beyond these, a literal repeats its last element.
constexpr int64_t kMaxStored = 256;

constexpr DType kTypes[] = {
    DType::kFloat32,  DType::kFloat32, DType::kFloat32,  DType::kInt32,     DType::kInt64,
    DType::kFloat64,  DType::kFloat16, DType::kBool,     DType::kString,    DType::kInt8,
    DType::kInt16,    DType::kUInt8,   DType::kUInt16,   DType::kUInt32,    DType::kUInt64,
    DType::kBFloat16, DType::kVariant, DType::kResource, DType::kComplex64, DType::kComplex128};

// What ops take as equations, formats, modes, patterns and data.
constexpr const char* kTexts[] = {"",
                                  "a",
                                  "a b  c",
                                  " ",
                                  "1",
                                  "-12.5e3",
                                  "4294967296",
                                  "NHWC",
                                  "NCHW",
                                  "NDHWC",
                                  "SAME",
                                  "VALID",
                                  "BiasAdd",
                                  "Relu",
                                  "Add",
                                  "Prelu",
                                  "LeakyRelu",
                                  "union",
                                  "a-b",
                                  "IGNORE",
                                  "FusedBatchNorm",
                                  "BILINEAR",
                                  "NEAREST",
                                  "REFLECT",
                                  "WRAP",
                                  "UTF-8",
                                  "UTF-16-BE",
                                  "utf-8",
                                  "ij,jk->ik",
                                  "ii->i",
                                  "...i,i...->",
                                  "ab->bba",
                                  "(a*)*b",
                                  "[",
                                  "\\1\\9",
                                  "{}",
                                  "YWJj",
                                  "ROW_SPLITS",
                                  "VALUE_ROWIDS",
                                  "FIRST_DIM_SIZE",
                                  "2 2 0,1:-",
                                  "\xe2\x82\xac\xf0\x9f\x98\x80",
                                  "\xff\xc0\x80\xed\xa0"};

int64_t StoredCount(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape.dims()) {
    count = std::min(count * std::min(size, kMaxStored), kMaxStored);
  }
  return count;
}

TensorAttr LiteralOf(const Shape& shape, const Tensor& stored) {
  stored.Seal();
  return {.dtype = stored.dtype(), .shape = shape, .stored = stored, .opaque = {}};
}

}  // namespace

// Near where 8-, 32- and 64-bit values, or their products, wrap around.
int64_t HostileValues::ExtremeInteger() {
  static constexpr int kPowers[] = {7, 8, 16, 28, 29, 30, 31, 31, 31, 32, 32, 32, 33, 62, 63, 63};
  const uint64_t value = (uint64_t{1} << Pick(kPowers)) + Below(4) - 1;
  return static_cast<int64_t>(OneIn(4) ? 0 - value : value);
}

int64_t HostileValues::Integer() {
  if (OneIn(8)) return ExtremeInteger();
  return OneIn(3) ? static_cast<int64_t>(Below(14)) - 4 : static_cast<int64_t>(Below(3));
}

int64_t HostileValues::Dimension() {
  if (OneIn(4)) return ExtremeInteger() & INT64_MAX;
  return OneIn(3) ? 0 : static_cast<int64_t>(Below(OneIn(4) ? 70 : 6));
}

double HostileValues::Real() {
  static constexpr double kExtremes[] = {NAN, INFINITY, -INFINITY, -0.0, 3e38, -3e38, 1e-44, 1e300};
  if (OneIn(10)) return Pick(kExtremes);
  return static_cast<double>(Integer()) / (OneIn(2) ? 1 : 8);
}

std::string HostileValues::Text() {
  std::string text = Pick(kTexts);
  if (OneIn(8)) text += Pick(kTexts);
  return text;
}

Shape HostileValues::SmallShape() {
  Dims dims;
  for (size_t rank = Below(OneIn(2) ? 3 : 6); rank > 0; --rank) {
    dims.push_back(static_cast<int64_t>(Below(4)) + (OneIn(8) ? 0 : 1));
  }
  return Shape(dims);
}

DType HostileValues::Type(const AttrSignature* attr) {
  if (attr == nullptr || !attr->allowed_values) return Pick(kTypes);
  return Pick(attr->allowed_values->items().types);
}

void HostileValues::AddItem(const AttrSignature& attr, AttrValue::Items& items) {
  if (attr.kind == AttrKind::kString) {
    items.strings.push_back(attr.allowed_values ? Pick(attr.allowed_values->items().strings)
                                                : Text());
  }
  if (attr.kind == AttrKind::kInt) items.ints.push_back(OneIn(2) ? 1 : Integer());
  if (attr.kind == AttrKind::kBool) items.ints.push_back(OneIn(2) ? 1 : 0);
  if (attr.kind == AttrKind::kFloat) items.floats.push_back(static_cast<float>(Real()));
  if (attr.kind == AttrKind::kType) items.types.push_back(Type(&attr));
  if (attr.kind == AttrKind::kTensor) items.tensors.push_back(Literal(Type(), SmallShape()));
  if (attr.kind == AttrKind::kFunction) items.functions.push_back({Text(), nullptr});
  if (attr.kind == AttrKind::kShape) {
    Shape shape = OneIn(4) ? Shape::Unknown() : SmallShape();
    if (shape.rank() > 0 && OneIn(2)) shape = shape.WithDim(0, OneIn(2) ? -1 : Dimension());
    items.shapes.push_back(shape);
  }
}

AttrValue HostileValues::Attr(const AttrSignature& attr) {
  AttrValue::Items items;
  size_t count = attr.is_list ? Below(3) + static_cast<size_t>(attr.minimum.value_or(0)) : 1;
  if (attr.is_list && attr.kind == AttrKind::kInt && OneIn(2)) count = 4 + Below(2);
  for (; count > 0; --count) AddItem(attr, items);
  if (!attr.is_list) {
    if (attr.kind == AttrKind::kInt) return items.ints[0];
    if (attr.kind == AttrKind::kBool) return items.ints[0] != 0;
    if (attr.kind == AttrKind::kFloat) return items.floats[0];
    if (attr.kind == AttrKind::kType) return items.types[0];
  }
  return {attr.kind, attr.is_list, items};
}

AttrValue HostileValues::Changed(const AttrSignature& attr, const AttrValue& value) {
  if (attr.kind != AttrKind::kInt || OneIn(8)) return Attr(attr);
  const int64_t number = OneIn(2) ? ExtremeInteger() : Integer();
  if (!value.is_list()) return number;
  Dims numbers = value.items().ints;
  if (numbers.empty()) return Attr(attr);
  numbers[Below(numbers.size())] = number;
  return numbers;
}

void HostileValues::SetElement(Tensor& elements, size_t index) {
  const DType dtype = IsQuantizedByte(elements.dtype()) ? DType::kUInt8 : elements.dtype();
  if (dtype == DType::kString) return elements.SetString(index, Text());
  const Tensor number = IsInteger(dtype) ? Tensor::Scalar(Integer()) : Tensor::Scalar(Real());
  std::memcpy(elements.mutable_data() + index * SizeOf(dtype), Cast(number, dtype).data(),
              SizeOf(dtype));
}

TensorAttr HostileValues::Literal(DType dtype, const Shape& shape) {
  if (IsHandle(dtype) || SizeOf(dtype) == 0) dtype = DType::kFloat32;
  Tensor stored(dtype, {std::min<int64_t>(StoredCount(shape), 24)});
  for (size_t i = 0; i < stored.size(); ++i) SetElement(stored, i);
  return LiteralOf(shape, stored);
}

TensorAttr HostileValues::Changed(const TensorAttr& literal) {
  if (literal.stored.empty() || OneIn(8)) return Literal(literal.dtype, literal.shape);
  Tensor stored = Resized(literal, literal.shape).stored;
  const size_t index = Below(stored.size());
  if (IsIndex(literal.dtype) && OneIn(2)) {
    // Adding 2^32 leaves a value that is still valid if it is cut to 32 bits.
    Tensor wide = Cast(stored, DType::kInt64).Clone();
    uint64_t& value = wide.mutable_data<uint64_t>()[index];
    value = OneIn(2) ? value + (uint64_t{1} << 32) : static_cast<uint64_t>(ExtremeInteger());
    return LiteralOf(literal.shape, Cast(wide, literal.dtype));
  }
  SetElement(stored, index);
  return LiteralOf(literal.shape, stored);
}

TensorAttr HostileValues::Resized(const TensorAttr& literal, const Shape& shape) {
  if (literal.stored.empty()) return Literal(literal.dtype, shape);
  Tensor stored(literal.dtype, {StoredCount(shape)});
  const size_t width = stored.element_size();
  for (size_t i = 0; i < stored.size(); ++i) {
    std::memcpy(stored.mutable_data() + i * width,
                literal.stored.data() + i % literal.stored.size() * width, width);
  }
  return LiteralOf(shape, stored);
}

TensorAttr HostileValues::Retyped(const TensorAttr& literal, DType dtype) {
  const auto casts = [](DType t) { return IsFixedWidth(t) && !IsQuantizedByte(t); };
  if (!casts(literal.dtype) || !casts(dtype)) return Literal(dtype, literal.shape);
  return LiteralOf(literal.shape, Cast(literal.stored, dtype));
}

}  // namespace tensorloom::fuzz
