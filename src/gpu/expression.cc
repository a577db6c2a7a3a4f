#include "gpu/expression.h"

#include <vector>

#include "gpu/terms.h"

namespace tensorloom::gpu {
namespace {

// An expression's values by number: its operands, and those of its terms that have been computed.
using Values = std::vector<Tensor>;

const fusion::Term& TermOf(const fusion::Expression& expression, const Values& values,
                           size_t value) {
  return expression.terms(expression.terms_size() - static_cast<int>(values.size() - value));
}

// The command that computes one value from those that are known.
class Subtree {
 public:
  Subtree(const fusion::Expression& expression, const Values& values, size_t root,
          const Shape& whole_shape) {
    // First whether the root needs each value, and then the number that it has in the subtree.
    Dims numbers(root + 1, 0);
    numbers[root] = 1;
    for (size_t value = root + 1; value-- > 0;) {
      if (numbers[value] == 0 || values[value]) continue;
      for (const uint32_t operand : TermOf(expression, values, value).operands()) {
        numbers[operand] = 1;
      }
    }
    const bool is_whole = root + 1 == values.size();
    if (is_whole) shape_ = whole_shape;
    Dims unknown;
    for (size_t value = 0; value <= root; ++value) {
      if (numbers[value] == 0) continue;
      if (!values[value]) {
        unknown.push_back(static_cast<int64_t>(value));
        continue;
      }
      numbers[value] = static_cast<int64_t>(operands_.size());
      operands_.push_back(values[value]);
      if (!is_whole) shape_ = BroadcastShapes(shape_, values[value].shape());
    }
    auto next_number = static_cast<int64_t>(operands_.size());
    std::vector<Term> terms(unknown.size());
    for (size_t i = 0; i < terms.size(); ++i) {
      const fusion::Term& term = TermOf(expression, values, unknown[i]);
      dtype_ = static_cast<DType>(term.dtype());
      terms[i] = {.op = term.op(), .operands = {}, .dtype = dtype_, .alpha = term.alpha()};
      for (const uint32_t operand : term.operands()) terms[i].operands.push_back(numbers[operand]);
      numbers[unknown[i]] = next_number++;
    }
    command_ = ExpressionDispatch(terms, operands_, shape_, result_);
  }
  // The command points to the members.
  Subtree(const Subtree&) = delete;
  Subtree& operator=(const Subtree&) = delete;

  bool fits() const { return command_.fits(); }
  size_t num_operands() const { return operands_.size(); }

  Tensor Run() {
    result_ = Tensor::OnDevice(dtype_, shape_);
    if (!result_.empty()) command_.Run();
    return std::move(result_);
  }

 private:
  Values operands_;
  Shape shape_;
  DType dtype_ = DType::kInvalid;
  Tensor result_;
  ExpressionDispatch command_;
};

// What to compute ahead of a tree that is too large: the largest branch of the first term that does
// not fit, or that term if it has no branch left.
size_t FindCut(const fusion::Expression& expression, const Values& values, const Shape& shape) {
  size_t crowded = 0;
  while (values[crowded] || Subtree(expression, values, crowded, shape).fits()) ++crowded;
  size_t cut = crowded;
  size_t most_operands = 0;
  for (const uint32_t branch : TermOf(expression, values, crowded).operands()) {
    if (values[branch]) continue;
    const size_t num_operands = Subtree(expression, values, branch, shape).num_operands();
    if (num_operands <= most_operands) continue;
    most_operands = num_operands;
    cut = branch;
  }
  return cut;
}

}  // namespace

Tensor Evaluate(const fusion::Expression& expression, std::span<const Tensor> operands,
                const Shape& shape) {
  Values values(operands.size() + expression.terms_size());
  std::copy(operands.begin(), operands.end(), values.begin());
  while (!values.back()) {
    Subtree whole(expression, values, values.size() - 1, shape);
    if (whole.fits() || shape.num_elements() == 0) return whole.Run();
    const size_t cut = FindCut(expression, values, shape);
    values[cut] = Subtree(expression, values, cut, shape).Run();
  }
  return values.back();
}

}  // namespace tensorloom::gpu
