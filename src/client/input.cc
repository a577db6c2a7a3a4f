#include "client/input.h"

#include <algorithm>

#include "framework/attr_value.h"

namespace tensorloom {
namespace {

Tensor Stack(std::initializer_list<Input::Initializer> items) {
  if (items.size() == 0) return {DType::kInt32, Shape{0}};
  const Tensor& first = items.begin()->tensor();
  Tensor stacked(first.dtype(), first.shape().WithNewDim(0, static_cast<int64_t>(items.size())));
  std::byte* next = stacked.mutable_data();
  for (const Input::Initializer& item : items) {
    const Tensor& tensor = item.tensor();
    TL_REQUIRE(tensor.dtype() == first.dtype(), "The items of a list must have one dtype, but got ",
               first.dtype(), " and ", tensor.dtype());
    TL_REQUIRE(tensor.shape() == first.shape(), "The items of a list must have one shape, but got ",
               first.shape(), " and ", tensor.shape());
    next = std::copy_n(tensor.data(), tensor.size_in_bytes(), next);
  }
  stacked.Seal();
  return stacked;
}

Tensor InShape(const Tensor& values, const Shape& shape) {
  const size_t size = CheckedTensorSize(values.dtype(), shape);
  if (values.shape().is_scalar()) return TensorAttr::Filled(values, shape).Expand();
  TL_REQUIRE(values.size() == size, "Shape ", shape, " needs ", size, " values, but got ",
             values.size());
  return values.Reshaped(shape);
}

}  // namespace

Input::Initializer::Initializer(const Tensor& tensor) : tensor_(tensor) {
  if (!tensor) status_ = Status(Code::kInvalidArgument, "The Tensor holds no value");
}

Input::Initializer::Initializer(std::initializer_list<Initializer> items)
    : status_(Status::Of([&] { tensor_ = Stack(items); })) {}

Input::Initializer::Initializer(const Initializer& values, const Shape& shape)
    : status_(Status::Of([&] { tensor_ = InShape(values.tensor(), shape); })) {}

const Tensor& Input::Initializer::tensor() const {
  status_.ThrowIfError();
  return tensor_;
}

Tensor Input::Initializer::StringScalar(std::string_view text) {
  Tensor tensor(DType::kString, Shape());
  tensor.SetString(0, text);
  tensor.Seal();
  return tensor;
}

Input::Input(const Tensor& tensor) : value_(std::in_place, tensor) {}
Input::Input(const Initializer& value) : value_(value) {}
Input::Input(std::initializer_list<Initializer> items) : value_(Initializer(items)) {}

InputList::InputList(std::initializer_list<Input> inputs) : inputs_(inputs) {}
InputList::InputList(std::vector<Input> inputs) : inputs_(std::move(inputs)) {}
InputList::InputList(const OutputList& outputs) : inputs_(outputs.begin(), outputs.end()) {}

}  // namespace tensorloom
