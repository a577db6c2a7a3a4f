#include "gpu/tree.h"

#include "gpu/terms.h"

namespace tensorloom::gpu {

int64_t Tree::Add(std::string_view op, std::initializer_list<int64_t> values, DType dtype) {
  terms.push_back({.op = op, .operands = values, .dtype = dtype, .alpha = 0});
  return static_cast<int64_t>(operands.size() + terms.size()) - 1;
}

DType Tree::DTypeOf(size_t value) const {
  return value < operands.size() ? operands[value].dtype() : terms[value - operands.size()].dtype;
}

Tensor Tree::Run(const Shape& shape) const {
  Tensor result = Tensor::OnDevice(dtype(), shape);
  if (!result.empty()) ExpressionDispatch(terms, operands, shape, result).Run();
  return result;
}

}  // namespace tensorloom::gpu
