#include "gpu/expression.h"

#include <vector>

#include "gpu/arithmetic.h"

namespace tensorloom::gpu {

Tensor Evaluate(const fusion::Expression& expression, std::span<const Tensor> operands,
                const Shape& shape) {
  std::vector<Tensor> values(operands.begin(), operands.end());
  for (const fusion::Term& term : expression.terms()) {
    std::vector<Tensor> inputs;
    for (const uint32_t operand : term.operands()) inputs.push_back(values[operand]);
    values.push_back(Map(term.op(), inputs, static_cast<DType>(term.dtype()), shape, term.alpha()));
  }
  return values.back();
}

}  // namespace tensorloom::gpu
