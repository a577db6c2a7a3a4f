#include "gpu/terms.h"

#include "compute/strided_copy.h"

namespace tensorloom::gpu {
namespace {

// A scalar from the host travels as a parameter, which saves uploading it.
bool IsImmediate(const Tensor& operand) {
  return operand.size() == 1 && operand.element_size() == 4 && !operand.is_on_device();
}

// Views of one buffer share a binding, if they agree on its dtype.
size_t Bind(const Tensor& operand, SmallVector<const Tensor*, 8>& buffers) {
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (&buffers[i]->buffer() == &operand.buffer() && buffers[i]->dtype() == operand.dtype()) {
      return i;
    }
  }
  buffers.push_back(&operand);
  return buffers.size() - 1;
}

}  // namespace

Command EncodeTerms(std::span<const Term> terms, std::span<const Tensor> operands,
                    const Shape& shape, Tensor& result) {
  const int rank = shape.rank();
  SmallVector<Operand, 4> described;
  SmallVector<const Tensor*, 8> buffers;
  // Those of each operand that is walked, one operand after another.
  Dims strides;
  size_t num_walked = 0;
  for (const Tensor& operand : operands) {
    const bool is_immediate = IsImmediate(operand);
    described.push_back(
        {.dtype = operand.dtype(),
         .is_immediate = is_immediate,
         .buffer = is_immediate ? 0 : Bind(operand, buffers),
         .start = is_immediate ? *operand.data<uint32_t>() : FirstElement(operand)});
    if (is_immediate) continue;
    strides.append(BroadcastStrides(operand.shape(), rank));
    ++num_walked;
  }
  Axes axes(num_walked);
  for (int axis = 0; axis < rank; ++axis) {
    Dims along;
    for (size_t i = axis; i < strides.size(); i += rank) along.push_back(strides[i]);
    axes.Append(shape.dim(axis), along);
  }
  return Command(ExpressionCommand{
      .terms = terms, .operands = described, .buffers = buffers, .result = result, .axes = axes});
}

}  // namespace tensorloom::gpu
