#include "ops/parsing/feature_values.h"

#include <algorithm>

#include "compute/fill.h"
#include "ops/string/strings.h"
#include "proto/example.pb.h"

namespace tensorloom {
namespace {

using tensorflow::Feature;

// kInvalid for a feature that is absent or has no list.
DType TypeOf(const Feature* feature) {
  if (feature == nullptr) return DType::kInvalid;
  if (feature->has_bytes_list()) return DType::kString;
  if (feature->has_float_list()) return DType::kFloat32;
  return feature->has_int64_list() ? DType::kInt64 : DType::kInvalid;
}

void CopyValues(const Feature& feature, Tensor& values, size_t at) {
  if (feature.has_bytes_list()) {
    for (const std::string& text : feature.bytes_list().value()) values.SetString(at++, text);
  } else if (feature.has_float_list()) {
    std::ranges::copy(feature.float_list().value(), values.mutable_data<float>() + at);
  } else if (feature.has_int64_list()) {
    std::ranges::copy(feature.int64_list().value(), values.mutable_data<int64_t>() + at);
  }
}

void CopyElements(const Tensor& from, int64_t first, int64_t count, Tensor& to, size_t at) {
  const size_t width = from.element_size();
  std::copy_n(from.data() + first * width, count * width, to.mutable_data() + at * width);
}

}  // namespace

FeatureValues::FeatureValues(std::string_view key, DType dtype,
                             std::span<const Feature* const> features)
    : key_(key), features_(features) {
  for (const Feature* feature : features) {
    int count = 0;
    if (const DType stored = TypeOf(feature); stored != DType::kInvalid) {
      TL_REQUIRE(stored == dtype, "The feature ", Quoted(key), " must be ", dtype, ", but is ",
                 stored, " in record ", splits_.size() - 1);
      count = feature->bytes_list().value_size() + feature->float_list().value_size() +
              feature->int64_list().value_size();
    }
    splits_.push_back(splits_.back() + count);
  }
  values_ = Tensor(dtype, {splits_.back()});
  for (size_t i = 0; i < features.size(); ++i) {
    if (count(i) > 0) CopyValues(*features[i], values_, static_cast<size_t>(splits_[i]));
  }
}

Tensor FeatureValues::ToDense(const Shape& shape, const Tensor& fallback) const {
  if (!shape.is_known()) return ToPadded(shape, fallback);
  TL_REQUIRE(fallback.empty() || fallback.shape() == shape, "The default of the feature ",
             Quoted(key_), " must have shape ", shape, ", but has ", fallback.shape());
  Tensor dense(values_.dtype(), shape.WithNewDim(0, std::ssize(features_)));
  const int64_t size = shape.num_elements();
  for (size_t i = 0; i < features_.size(); ++i) {
    const size_t at = i * static_cast<size_t>(size);
    if (TypeOf(features_[i]) == DType::kInvalid) {
      TL_REQUIRE(!fallback.empty() || size == 0, "The feature ", Quoted(key_),
                 " is required, but record ", i, " lacks it");
      CopyElements(fallback, 0, size, dense, at);
    } else {
      TL_REQUIRE(count(i) == size, "The feature ", Quoted(key_), " has shape ", shape,
                 ", but record ", i, " has ", count(i), " values");
      CopyElements(values_, splits_[i], size, dense, at);
    }
  }
  dense.Seal();
  return dense;
}

Tensor FeatureValues::ToPadded(const Shape& shape, const Tensor& padding) const {
  TL_REQUIRE(padding.size() == 1, "The feature ", Quoted(key_),
             " varies in length, so its default must be one element, not ", padding.shape());
  const int64_t stride = shape.Slice(1).num_elements();
  for (size_t i = 0; i < features_.size(); ++i) {
    TL_REQUIRE(count(i) == 0 || (stride > 0 && count(i) % stride == 0), "The feature ",
               Quoted(key_), " has shape ", shape, ", but record ", i, " has ", count(i),
               " values");
  }
  const int64_t length = LongestRow(splits_) / std::max<int64_t>(stride, 1);
  Tensor dense(values_.dtype(), shape.WithDim(0, length).WithNewDim(0, std::ssize(features_)));
  FillElements(dense.mutable_data(), dense.size(), padding.data(), padding.element_size());
  CopyRows(values_, splits_, dense);
  return dense;
}

int64_t LongestRow(const Dims& splits) {
  int64_t longest = 0;
  for (size_t i = 1; i < splits.size(); ++i) longest = std::max(longest, splits[i] - splits[i - 1]);
  return longest;
}

void CopyRows(const Tensor& values, const Dims& splits, Tensor& padded) {
  const size_t num_rows = splits.size() - 1;
  for (size_t row = 0; row < num_rows; ++row) {
    CopyElements(values, splits[row], splits[row + 1] - splits[row], padded,
                 row * (padded.size() / num_rows));
  }
  padded.Seal();
}

}  // namespace tensorloom
