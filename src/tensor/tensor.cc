#include "tensor/tensor.h"

#include "base/limits.h"
#include "tensor/cast.h"

namespace tensorloom {

size_t CheckedTensorSize(DType dtype, const Shape& shape) {
  const auto width = static_cast<int64_t>(SizeOf(dtype));
  if (width == 0) Fail(Code::kUnimplemented, "Tensors of dtype ", dtype, " are not supported");
  TL_REQUIRE(shape.is_known(),
             "A tensor cannot have an unknown or negative dimension: ", shape.dims());
  TL_REQUIRE(shape.rank() <= kMaxRank, "Rank ", shape.rank(), " is above the limit of ", kMaxRank);
  const int64_t size = shape.num_elements();
  if (size > kMaxTensorBytes || size * width > kMaxTensorBytes) {
    Fail(Code::kResourceExhausted, "A tensor of ", dtype, shape, " does not fit in 4 GB");
  }
  return static_cast<size_t>(size);
}

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor& other) = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor::Tensor(DType dtype, Shape shape)
    : shape_(std::move(shape)), size_(CheckedTensorSize(dtype, shape_)), dtype_(dtype) {
  buffer_ = MakeRef<Buffer>(dtype, size_in_bytes());
}

Tensor Tensor::Zeros(DType dtype, Shape shape) {
  Tensor tensor(dtype, std::move(shape));
  std::memset(tensor.mutable_data(), 0, tensor.size_in_bytes());
  return tensor;
}

Tensor Tensor::OnDevice(DType dtype, Shape shape, const std::byte* contents) {
  Tensor tensor;
  tensor.size_ = CheckedTensorSize(dtype, shape);
  tensor.shape_ = std::move(shape);
  tensor.dtype_ = dtype;
  tensor.buffer_ = MakeRef<Buffer>(dtype, tensor.size_in_bytes(), contents);
  return tensor;
}

Tensor Tensor::FromBytes(DType dtype, Shape shape, std::span<const std::byte> bytes) {
  const size_t needed = CheckedTensorSize(dtype, shape) * SizeOf(dtype);
  TL_REQUIRE(bytes.size() == needed, "A tensor of ", dtype, shape, " needs ", needed,
             " bytes, but got ", bytes.size());
  Tensor tensor(dtype, std::move(shape));
  std::copy(bytes.begin(), bytes.end(), tensor.mutable_data());
  if (dtype == DType::kBool) {
    for (uint8_t& value : tensor.mutable_values<uint8_t>()) value = value != 0 ? 1 : 0;
  }
  tensor.Seal();
  return tensor;
}

Tensor Tensor::FromInts(DType dtype, Shape shape, std::span<const int64_t> values) {
  if (dtype == DType::kInt32) {
    for (const int64_t value : values) {
      TL_REQUIRE(value == static_cast<int32_t>(value), value, " does not fit in int32");
    }
  }
  return Cast(FromValues(std::move(shape), values), dtype);
}

Tensor Tensor::IntVector(DType dtype, std::span<const int64_t> values) {
  return FromInts(dtype, {static_cast<int64_t>(values.size())}, values);
}

Tensor Tensor::Handle(DType dtype, Ref<Object> object) {
  Tensor tensor(dtype, {});
  tensor.SetObject(0, std::move(object));
  return tensor;
}

void Tensor::RequireOneElement(DType dtype, std::string_view what) const {
  TL_REQUIRE(size_ == 1 && dtype_ == dtype, what, " must be one ", dtype, ", but is ", dtype_,
             shape_);
}

Object* Tensor::OnlyObject() const {
  return IsHandle(dtype_) && size_ == 1 ? *data<Object*>() : nullptr;
}

int64_t Tensor::ToInt(std::string_view what) const {
  TL_REQUIRE(size_ == 1, what, " must be one integer, but is ", dtype_, shape_);
  return ToInts()[0];
}

double Tensor::ToDouble(std::string_view what) const {
  if (dtype_ == DType::kFloat32) return scalar<float>(what);
  return Cast(*this, DType::kFloat64).scalar<double>(what);
}

Dims Tensor::ToInts() const {
  if (dtype_ == DType::kInt64) return Dims(values<int64_t>());
  if (dtype_ == DType::kInt32) {
    Dims result(size_);
    std::copy_n(data<int32_t>(), size_, result.data());
    return result;
  }
  TL_REQUIRE(IsInteger(dtype_), "Expected integers, but got ", dtype_);
  return Dims(Cast(*this, DType::kInt64).values<int64_t>());
}

void Tensor::SetString(size_t index, std::string_view text) {
  mutable_data<std::string_view>()[index] = buffer_->Keep(text);
}

void Tensor::SetObject(size_t index, Ref<Object> object) {
  mutable_data<Object*>()[index] = object.get();
  buffer_->Keep(std::move(object));
}

Tensor Tensor::Reshaped(Shape shape) const {
  TL_REQUIRE(shape.num_elements() == static_cast<int64_t>(size_), "Cannot reshape ", shape_, " to ",
             shape);
  return View(0, std::move(shape));
}

Tensor Tensor::View(size_t first, Shape shape) const {
  Tensor view;
  view.size_ = CheckedTensorSize(dtype_, shape);
  TL_REQUIRE(first <= size_ && view.size_ <= size_ - first, "A view of ", shape, " at element ",
             first, " does not lie within ", shape_);
  view.shape_ = std::move(shape);
  view.buffer_ = buffer_;
  view.offset_ = offset_ + first * element_size();
  view.dtype_ = dtype_;
  return view;
}

Tensor Tensor::Reinterpreted(DType dtype, Shape shape) const {
  const size_t size = CheckedTensorSize(dtype, shape);
  TL_REQUIRE(IsFixedWidth(dtype) && IsFixedWidth(dtype_) && size * SizeOf(dtype) == size_in_bytes(),
             "Cannot read ", dtype_, shape_, " as ", dtype, shape);
  Tensor view = offset_ % SizeOf(dtype) == 0 ? *this : Clone();
  view.shape_ = std::move(shape);
  view.size_ = size;
  view.dtype_ = dtype;
  return view;
}

Tensor Tensor::ViewOfBuffer(DType dtype, size_t byte_offset, Shape shape) const {
  Tensor whole = *this;
  whole.dtype_ = dtype;
  whole.offset_ = byte_offset;
  whole.size_ = (buffer_->size_in_bytes() - byte_offset) / SizeOf(dtype);
  return whole.View(0, std::move(shape));
}

Tensor Tensor::Clone() const { return FromBytes(dtype_, shape_, {data(), size_in_bytes()}); }

bool AreIdentical(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.dtype() != DType::kString) return std::memcmp(a.data(), b.data(), a.size_in_bytes()) == 0;
  const auto texts = a.values<std::string_view>();
  return std::equal(texts.begin(), texts.end(), b.data<std::string_view>());
}

}  // namespace tensorloom
