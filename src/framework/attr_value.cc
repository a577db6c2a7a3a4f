#include "framework/attr_value.h"

#include <bit>

#include "framework/attrs.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

bool SameTensor(const TensorAttr& a, const TensorAttr& b) {
  if (a.dtype != b.dtype || a.shape != b.shape || a.opaque != b.opaque) return false;
  return a.stored && b.stored ? AreIdentical(a.stored, b.stored) : !a.stored && !b.stored;
}

bool SameFunction(const FunctionAttr& a, const FunctionAttr& b) {
  return a.name == b.name && (a.attrs ? *a.attrs : Attrs()) == (b.attrs ? *b.attrs : Attrs());
}

bool SameBits(float a, float b) { return std::bit_cast<int32_t>(a) == std::bit_cast<int32_t>(b); }

template <class T, class Same>
bool SameItems(const std::vector<T>& a, const std::vector<T>& b, Same same) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

}  // namespace

TensorAttr TensorAttr::Of(const Tensor& tensor) {
  TL_REQUIRE(!IsHandle(tensor.dtype()), "A ", tensor.dtype(), " cannot be stored in a graph");
  const Tensor stored = tensor.Reshaped({static_cast<int64_t>(tensor.size())});
  const DType dtype = tensor.dtype();
  const bool packs = IsFloat(dtype) || IsInteger(dtype);
  return {dtype, tensor.shape(), stored, packs && tensor.size() > 1, {}};
}

TensorAttr TensorAttr::Filled(const Tensor& scalar, Shape shape) {
  TL_REQUIRE(shape.is_known(), "A constant's shape must be fully known, but is ", shape);
  const Tensor stored = scalar.View(0, {shape.num_elements() == 0 ? 0 : 1});
  return {scalar.dtype(), std::move(shape), stored, false, {}};
}

Tensor TensorAttr::Expand() const {
  if (!stored) Fail(Code::kUnimplemented, "Constants of dtype ", dtype, " are not supported");
  if (static_cast<int64_t>(stored.size()) == shape.num_elements()) return stored.Reshaped(shape);
  if (stored.empty()) return Tensor::Zeros(dtype, shape);
  Tensor tensor(dtype, shape);
  DispatchWidth(tensor.element_size(), [&]<class T>() {
    T* rest = std::copy_n(stored.data<T>(), stored.size(), tensor.mutable_data<T>());
    std::fill_n(rest, tensor.size() - stored.size(), stored.values<T>().back());
  });
  tensor.Seal();
  return tensor;
}

template <class Member, class T>
AttrValue::AttrValue(AttrKind kind, bool is_list, Member member, T&& value)
    : kind_(kind), is_list_(is_list) {
  auto items = std::make_shared<Items>();
  if constexpr (std::is_same_v<std::remove_cvref_t<decltype((*items).*member)>, T>) {
    (*items).*member = std::forward<T>(value);
  } else {
    ((*items).*member).push_back(std::forward<T>(value));
  }
  items_ = std::move(items);
}

AttrValue::AttrValue() = default;
AttrValue::AttrValue(const AttrValue& other) = default;
AttrValue& AttrValue::operator=(const AttrValue& other) = default;
AttrValue::~AttrValue() = default;

AttrValue::AttrValue(AttrKind kind, bool is_list, Items items)
    : kind_(kind), is_list_(is_list), items_(std::make_shared<Items>(std::move(items))) {}
AttrValue::AttrValue(bool value) : kind_(AttrKind::kBool), integer_(value ? 1 : 0) {}
AttrValue::AttrValue(int value) : AttrValue(int64_t{value}) {}
AttrValue::AttrValue(int64_t value) : kind_(AttrKind::kInt), integer_(value) {}
AttrValue::AttrValue(float value)
    : kind_(AttrKind::kFloat), integer_(std::bit_cast<int32_t>(value)) {}
AttrValue::AttrValue(DType value) : kind_(AttrKind::kType), integer_(static_cast<int>(value)) {}
AttrValue::AttrValue(const char* value) : AttrValue(std::string(value)) {}
AttrValue::AttrValue(std::string value)
    : AttrValue(AttrKind::kString, false, &Items::strings, std::move(value)) {}
AttrValue::AttrValue(Shape value)
    : AttrValue(AttrKind::kShape, false, &Items::shapes, std::move(value)) {}
AttrValue::AttrValue(TensorAttr value)
    : AttrValue(AttrKind::kTensor, false, &Items::tensors, std::move(value)) {}
AttrValue::AttrValue(FunctionAttr value)
    : AttrValue(AttrKind::kFunction, false, &Items::functions, std::move(value)) {}
AttrValue::AttrValue(Dims values)
    : AttrValue(AttrKind::kInt, true, &Items::ints, std::move(values)) {}
AttrValue::AttrValue(DTypes values)
    : AttrValue(AttrKind::kType, true, &Items::types, std::move(values)) {}
AttrValue::AttrValue(std::vector<float> values)
    : AttrValue(AttrKind::kFloat, true, &Items::floats, std::move(values)) {}
AttrValue::AttrValue(std::vector<std::string> values)
    : AttrValue(AttrKind::kString, true, &Items::strings, std::move(values)) {}
AttrValue::AttrValue(std::vector<Shape> values)
    : AttrValue(AttrKind::kShape, true, &Items::shapes, std::move(values)) {}
AttrValue::AttrValue(std::vector<FunctionAttr> values)
    : AttrValue(AttrKind::kFunction, true, &Items::functions, std::move(values)) {}

float AttrValue::real() const { return std::bit_cast<float>(static_cast<int32_t>(integer_)); }

const AttrValue::Items& AttrValue::items() const {
  static const Items no_items{};
  return items_ ? *items_ : no_items;
}

size_t AttrValue::size() const {
  if (!is_list_) return 1;
  const Items& all = items();
  return all.strings.size() + all.ints.size() + all.floats.size() + all.types.size() +
         all.shapes.size() + all.tensors.size() + all.functions.size();
}

bool AttrValue::operator==(const AttrValue& other) const {
  if (is_list_ != other.is_list_ || integer_ != other.integer_) return false;
  if (kind_ != other.kind_) return size() == 0 && other.size() == 0;
  if (items_ == other.items_) return true;
  const Items& a = items();
  const Items& b = other.items();
  return a.strings == b.strings && a.ints == b.ints && a.types == b.types && a.shapes == b.shapes &&
         SameItems(a.floats, b.floats, SameBits) && SameItems(a.tensors, b.tensors, SameTensor) &&
         SameItems(a.functions, b.functions, SameFunction);
}

size_t AttrValue::Hash() const {
  auto hash = static_cast<size_t>(integer_);
  if (!items_) return hash;
  const auto add_text = [&](std::string_view text) {
    hash = CombineHashes(hash, std::hash<std::string_view>()(text));
  };
  const auto add_ints = [&](const Dims& ints) {
    for (const int64_t value : ints) hash = CombineHashes(hash, static_cast<size_t>(value));
  };
  add_ints(items_->ints);
  for (const std::string& text : items_->strings) add_text(text);
  for (const Shape& shape : items_->shapes) add_ints(shape.dims());
  for (const FunctionAttr& function : items_->functions) add_text(function.name);
  for (const TensorAttr& tensor : items_->tensors) {
    add_ints(tensor.shape.dims());
    if (!tensor.stored || tensor.stored.empty()) continue;
    // The start of a tensor tells most of them apart, without reading whole weights.
    constexpr size_t kSampleBytes = 256;
    add_text(tensor.dtype == DType::kString
                 ? *tensor.stored.data<std::string_view>()
                 : std::string_view(tensor.stored.data<char>(),
                                    std::min(tensor.stored.size_in_bytes(), kSampleBytes)));
  }
  return hash;
}

std::string AttrTypeName(AttrKind kind, bool is_list) {
  static constexpr const char* kNames[] = {"none", "string", "int",    "float", "bool",
                                           "type", "shape",  "tensor", "func",  "placeholder"};
  const char* name = kNames[static_cast<int>(kind)];
  return is_list ? StrCat("list(", name, ")") : name;
}

void AppendTo(std::string& out, const AttrValue& value) {
  const AttrValue::Items& items = value.items();
  const bool is_list = value.is_list();
  switch (value.kind()) {
    case AttrKind::kString:
      out += StrCat("'", StrJoin(items.strings, "', '"), "'");
      break;
    case AttrKind::kInt:
    case AttrKind::kBool:
      out += is_list ? StrCat(items.ints) : StrCat(value.integer());
      break;
    case AttrKind::kFloat:
      out += is_list ? StrJoin(items.floats, ", ") : StrCat(value.real());
      break;
    case AttrKind::kType:
      out += is_list ? StrJoin(items.types, ", ") : StrCat(value.type());
      break;
    case AttrKind::kShape:
      out += StrJoin(items.shapes, ", ");
      break;
    default:
      out += StrCat("<", AttrTypeName(value.kind(), is_list), ">");
  }
}

}  // namespace tensorloom
