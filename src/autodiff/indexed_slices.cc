#include "autodiff/indexed_slices.h"

namespace tensorloom {

IndexedSlices::IndexedSlices(Value values, Value indices, Value dense_shape)
    : values_(std::move(values)),
      indices_(std::move(indices)),
      dense_shape_(std::move(dense_shape)) {}

Shape IndexedSlices::shape() const {
  if (!dense_shape_ || !IsIndex(dense_shape_.dtype())) return Shape::Unknown();
  const Tensor& sizes =
      dense_shape_.is_symbolic() ? dense_shape_.output().info().value : dense_shape_.tensor();
  if (!sizes) return Shape::UnknownOfRank(dense_shape_.shape().num_elements());
  Dims dims = sizes.ToInts();
  for (int64_t& size : dims) size = std::max(size, kUnknownDim);
  return Shape(std::move(dims));
}

Operation* IndexedSlices::op() const {
  return values_.is_symbolic() ? values_.output().op : nullptr;
}

Value IndexedSlices::ToDense() const {
  TL_REQUIRE(dense_shape_, "An IndexedSlices without a dense shape cannot be made dense");
  TL_REQUIRE(IsIndex(dense_shape_.dtype()) && dense_shape_.shape().IsCompatibleWith({kUnknownDim}),
             "The dense shape of an IndexedSlices must be a vector of int32 or int64, but is ",
             dense_shape_.dtype(), dense_shape_.shape());
  indices_.shape().WithRank(1, "The indices of an IndexedSlices");
  // ScatterNd refuses rows that have no elements.
  if (values_.rank() > 1 && values_.shape().Slice(1).num_elements() == 0) {
    return Emit("Reshape", {values_, dense_shape_});
  }
  // ScatterNd checks all three parts against each other. UnsortedSegmentSum would ignore negative
  // indices and the trailing dimensions.
  const auto wide = [](const Value& value) {
    return value.dtype() == DType::kInt32 ? Emit("Cast", {value}, {{"DstT", DType::kInt64}})
                                          : value;
  };
  const bool same_type = indices_.dtype() == dense_shape_.dtype();
  const Value column =
      Emit("ExpandDims", {same_type ? indices_ : wide(indices_), Tensor::Scalar(1)});
  return Emit("ScatterNd", {column, values_, same_type ? dense_shape_ : wide(dense_shape_)});
}

}  // namespace tensorloom
