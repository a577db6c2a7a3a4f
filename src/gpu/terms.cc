#include "gpu/terms.h"

#include <cstring>

#include "compute/strided_copy.h"

namespace tensorloom::gpu {
namespace {

constexpr int kVectorWidth = 4;

// A scalar from the host travels as a parameter, which saves uploading it.
bool IsImmediate(const Tensor& operand) {
  return operand.size() == 1 && operand.element_size() <= 4 && !operand.is_on_device();
}

bool IsLoaded(const Tensor& operand) { return operand && !IsImmediate(operand); }

Axes AxesOf(std::span<const Tensor> operands, const Shape& shape) {
  const int rank = shape.rank();
  // Those of each operand that is loaded, one operand after another.
  Dims strides;
  size_t num_loaded = 0;
  for (const Tensor& operand : operands) {
    if (!IsLoaded(operand)) continue;
    strides.append(BroadcastStrides(operand.shape(), rank));
    ++num_loaded;
  }
  Axes axes(num_loaded);
  for (int axis = 0; axis < rank; ++axis) {
    Dims along;
    for (size_t i = axis; i < strides.size(); i += rank) along.push_back(strides[i]);
    axes.Append(shape.dim(axis), along);
  }
  return axes;
}

}  // namespace

BoundTerms::BoundTerms(std::span<const Term> terms, std::span<const Tensor> operands,
                       const Shape& shape, int max_width)
    : terms_(terms), axes_(AxesOf(operands, shape)) {
  // The size of the innermost axis, and then its strides.
  const int64_t* innermost = nullptr;
  if (max_width == kVectorWidth && axes_.rank() > 0) {
    innermost = axes_.parameters().end() - axes_.num_operands() - 1;
    if (*innermost % kVectorWidth == 0) width_ = kVectorWidth;
  }
  for (const Tensor& operand : operands) {
    Operand described{.dtype = operand ? operand.dtype() : DType::kFloat32,
                      .is_computed = !operand,
                      .is_immediate = operand && IsImmediate(operand),
                      .is_vector = false,
                      .buffer = 0,
                      .start = 0};
    if (described.is_immediate) {
      std::memcpy(&described.start.bits, operand.data(), operand.element_size());
    }
    if (IsLoaded(operand)) {
      // An operand is dense, so its outer strides are multiples of the innermost size.
      described.is_vector = width_ == kVectorWidth && *++innermost == 1 &&
                            operand.element_size() <= 4 &&
                            FirstElement(operand) % kVectorWidth == 0;
      described.buffer = Bind(operand, described.is_vector);
      described.start = FirstElement(operand);
    }
    operands_.push_back(described);
  }
}

Elementwise BoundTerms::fields() const {
  return {
      .width = width_, .terms = terms_, .operands = operands_, .buffers = buffers_, .axes = axes_};
}

// Views of one buffer share a binding, if they agree on what its elements are.
size_t BoundTerms::Bind(const Tensor& operand, bool is_vector) {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (&buffers_[i]->buffer() == &operand.buffer() && buffers_[i]->dtype() == operand.dtype() &&
        holds_vectors_[i] == is_vector) {
      return i;
    }
  }
  buffers_.push_back(&operand);
  holds_vectors_.push_back(is_vector);
  return buffers_.size() - 1;
}

ExpressionDispatch::ExpressionDispatch(std::span<const Term> terms,
                                       std::span<const Tensor> operands, const Shape& shape,
                                       Tensor& result) {
  const BoundTerms tree(terms, operands, shape, WidthFor(terms.back().dtype));
  command_ = Command(ExpressionCommand{.tree = tree.fields(), .result = result});
  count_ = shape.num_elements() / tree.width();
}

}  // namespace tensorloom::gpu
