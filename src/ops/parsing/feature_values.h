// The values that a run of records has under one key, and the tensors that they can become.
#pragma once

#include <span>
#include <string_view>

#include "tensor/tensor.h"

namespace tensorflow {
class Feature;
}

namespace tensorloom {

class FeatureValues {
 public:
  // A null feature is one that its record lacks. The features must outlive this.
  FeatureValues(std::string_view key, DType dtype,
                std::span<const tensorflow::Feature* const> features);

  // All the features' values in one vector, and where each feature starts in it.
  const Tensor& values() const { return values_; }
  const Dims& splits() const { return splits_; }
  int64_t count(size_t feature) const { return splits_[feature + 1] - splits_[feature]; }

  // A row of that shape for each feature. An empty `fallback` makes the feature required. If the
  // first dimension is unknown, `fallback` is the one element with which rows are padded.
  Tensor ToDense(const Shape& shape, const Tensor& fallback) const;

 private:
  Tensor ToPadded(const Shape& shape, const Tensor& padding) const;

  std::string_view key_;
  std::span<const tensorflow::Feature* const> features_;
  Tensor values_;
  Dims splits_ = {0};
};

// The greatest difference between neighbours.
int64_t LongestRow(const Dims& splits);

// Copies each row of `values` to the start of a row of `padded`.
void CopyRows(const Tensor& values, const Dims& splits, Tensor& padded);

}  // namespace tensorloom
