#include "ops/list/elements.h"

#include "base/checked_math.h"
#include "ops/list/elements_gpu.h"

namespace tensorloom {
namespace {

constexpr int64_t kMaxLength = int64_t{1} << 24;

// Copies an element, or zeros, to `to` and returns where it ends.
std::byte* Append(std::byte* to, const Tensor& element, size_t size_in_bytes) {
  if (element) {
    std::memcpy(to, element.data(), size_in_bytes);
  } else {
    std::memset(to, 0, size_in_bytes);
  }
  return to + size_in_bytes;
}

}  // namespace

size_t CheckedLength(int64_t count) {
  TL_REQUIRE(count >= 0, "The number of elements must not be negative, but is ", count);
  if (count > kMaxLength) {
    Fail(Code::kResourceExhausted, count, " elements are above the limit of ", kMaxLength);
  }
  return static_cast<size_t>(count);
}

Tensor RowOf(const Tensor& tensor, size_t index) {
  const size_t row_size = tensor.empty() ? 0 : tensor.size() / static_cast<size_t>(tensor.dim(0));
  return tensor.View(index * row_size, tensor.shape().Slice(1));
}

std::vector<Tensor> SplitRows(const Tensor& tensor, const Tensor& lengths) {
  const int64_t row_size = tensor.shape().Slice(1).num_elements();
  std::vector<Tensor> parts;
  parts.reserve(CheckedLength(static_cast<int64_t>(lengths.size())));
  int64_t start = 0;
  for (const int64_t length : lengths.values<int64_t>()) {
    TL_REQUIRE(length >= 0 && length <= tensor.dim(0) - start, "Cannot take ", length,
               " rows at row ", start, " from a tensor of shape ", tensor.shape());
    parts.push_back(
        tensor.View(static_cast<size_t>(start * row_size), tensor.shape().WithDim(0, length)));
    start += length;
  }
  TL_REQUIRE(start == tensor.dim(0), "The lengths add up to ", start, ", but the tensor has shape ",
             tensor.shape());
  return parts;
}

Tensor StackElements(std::span<const Tensor> elements, DType dtype, Shape element_shape) {
  for (const Tensor& element : elements) {
    if (element && element.shape() != element_shape) {
      element_shape = MergeShapes(element_shape, element.shape(), "The elements");
    }
  }
  TL_REQUIRE(element_shape.is_known(), "There is no element to take a shape from, and ",
             "element_shape is not fully defined: ", element_shape);
  const Shape shape = element_shape.WithNewDim(0, static_cast<int64_t>(elements.size()));
  if (std::ranges::any_of(elements, IsOnlyOnGpu)) {
    return JoinOnGpu(elements, Dims(elements.size(), 1), dtype, shape);
  }
  Tensor stacked(dtype, shape);
  std::byte* to = stacked.mutable_data();
  for (const Tensor& element : elements) {
    to = Append(to, element, stacked.size_in_bytes() / elements.size());
  }
  stacked.Seal();
  return stacked;
}

void ConcatElements(KernelContext& c, std::span<const Tensor> elements, const Shape& element_shape,
                    const Dims& lengths) {
  element_shape.RequireRankAtLeast(1, "An element to concatenate");
  Shape row_shape = element_shape.Slice(1);
  Dims sizes;
  int64_t total = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    int64_t length = element_shape.dim(0);
    if (elements[i]) {
      elements[i].shape().RequireRankAtLeast(1, "An element to concatenate");
      row_shape = MergeShapes(row_shape, elements[i].shape().Slice(1), "The elements' rows");
      length = elements[i].dim(0);
    } else if (length == kUnknownDim && i < lengths.size()) {
      length = lengths[i];
    }
    TL_REQUIRE(length >= 0, "Element ", i, " was never set, and its length is not known");
    sizes.push_back(length);
    total = CheckedAdd(total, length);
  }
  TL_REQUIRE(row_shape.is_known(), "There is no element to take a shape from, and element_shape ",
             "is not fully defined after its first dimension: ", element_shape);
  c.SetOutput(1, Tensor::IntVector(DType::kInt64, sizes));
  const Shape shape = row_shape.WithNewDim(0, total);
  if (std::ranges::any_of(elements, IsOnlyOnGpu)) {
    return c.SetOutput(0, JoinOnGpu(elements, sizes, c.output_type(0), shape));
  }
  Tensor& joined = c.Allocate(0, shape);
  const size_t row_bytes = joined.empty() ? 0 : joined.size_in_bytes() / static_cast<size_t>(total);
  std::byte* to = joined.mutable_data();
  for (size_t i = 0; i < elements.size(); ++i) {
    to = Append(to, elements[i], static_cast<size_t>(sizes[i]) * row_bytes);
  }
  joined.Seal();
}

}  // namespace tensorloom
