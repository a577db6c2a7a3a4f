#include "framework/shape_context.h"

#include "base/limits.h"
#include "framework/variable.h"

namespace tensorloom {

HandleInfo HandleInfoOf(const Tensor& handle) {
  if (handle.dtype() != DType::kResource) return {};
  const auto* variable = dynamic_cast<Variable*>(&handle.object<Object>("a resource"));
  return variable != nullptr ? HandleInfo{variable->dtype(), variable->shape()} : HandleInfo{};
}

Shape ShapeContext::InputWithRank(int index, int rank) const {
  const Shape& shape = input(index);
  return shape.rank() == rank ? shape : shape.WithRank(rank, input_name(index));
}

void ShapeContext::RequireScalar(int index) const {
  if (input(index).rank() > 0) InputWithRank(index, 0);
}

const Tensor* ShapeContext::value(int index) const {
  if (output_shapes_ != nullptr) return &tensors_[index];
  const TensorInfo& info = *infos_[index];
  return info.value && !info.is_partial ? &info.value : nullptr;
}

std::optional<int64_t> ShapeContext::IntValue(int index) const {
  const Tensor* tensor = value(index);
  if (tensor == nullptr) return std::nullopt;
  return tensor->ToInt(tensor->size() == 1 ? "" : input_name(index));
}

std::optional<Dims> ShapeContext::IntValues(int index) const {
  const Tensor* tensor = value(index);
  if (tensor == nullptr) return std::nullopt;
  return tensor->ToInts();
}

std::optional<Dims> ShapeContext::PartialIntValues(int index) const {
  if (output_shapes_ != nullptr) return tensors_[index].ToInts();
  if (infos_[index]->value) return infos_[index]->value.ToInts();
  const int64_t size = input(index).num_elements();
  // Enough for paddings at the highest rank.
  if (size == kUnknownDim || size > int64_t{2} * kMaxRank) return std::nullopt;
  return Dims(static_cast<size_t>(size), kUnknownValue);
}

Shape ShapeContext::ShapeValue(int index) const {
  // TensorFlow's kernels read a scalar as a vector of one.
  if (input(index).rank() > 1) InputWithRank(index, 1);
  std::optional<Dims> dims = PartialIntValues(index);
  if (!dims) return Shape::Unknown();
  const bool is_partial = value(index) == nullptr;
  for (int64_t& size : *dims) {
    if (is_partial && size == kUnknownValue) {
      size = kUnknownDim;
    } else {
      TL_REQUIRE(size >= 0, "Dimension ", size, " in ", input_name(index), " must be >= 0");
    }
  }
  return Shape(std::move(*dims));
}

HandleInfo ShapeContext::input_handle(int index) const {
  return output_shapes_ != nullptr ? HandleInfoOf(tensors_[index]) : infos_[index]->handle;
}

void ShapeContext::SetOutput(int index, Shape shape) {
  (output_shapes_ != nullptr ? output_shapes_[index] : output_infos_[index].shape) =
      std::move(shape);
}

void ShapeContext::SetOutputHandle(int index, HandleInfo handle) {
  if (output_infos_ != nullptr) output_infos_[index].handle = std::move(handle);
}

void ShapeContext::SetOutputValue(int index, const Tensor& value, bool is_partial) {
  if (output_infos_ == nullptr) return;
  output_infos_[index].value = value;
  output_infos_[index].is_partial = is_partial;
}

void UnchangedShape(ShapeContext& c) { c.SetOutput(0, c.input(0)); }

void UnchangedShapes(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.SetOutput(i, c.input(i));
    c.SetOutputHandle(i, c.input_handle(i));
  }
}

void BroadcastShape(ShapeContext& c) { c.SetOutput(0, BroadcastShapes(c.input(0), c.input(1))); }

void MatchingShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = MergeShapes(shape, c.input(i), "Inputs");
  c.SetOutput(0, std::move(shape));
}

void ScalarShape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {});
}

void UnknownShape(ShapeContext& /*c*/) {}

}  // namespace tensorloom
