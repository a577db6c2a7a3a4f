#include "gpu/expression.h"

#include <vector>

#include "gpu/rows.h"
#include "gpu/terms.h"

namespace tensorloom::gpu {
namespace {

// A tree's values by number: its operands, and those of its terms that have been computed.
using Values = std::vector<Tensor>;

const Term& TermOf(const Tree& tree, size_t value) {
  return tree.terms[value - tree.operands.size()];
}

// The command that computes one value from those that are known.
class Subtree {
 public:
  Subtree(const Tree& whole, const Values& values, size_t root) {
    // First whether the root needs each value, and then the number that it has in the subtree.
    Dims numbers(root + 1, 0);
    numbers[root] = 1;
    for (size_t value = root + 1; value-- > 0;) {
      if (numbers[value] == 0 || values[value]) continue;
      for (const int64_t operand : TermOf(whole, value).operands) numbers[operand] = 1;
    }
    Dims unknown;
    for (size_t value = 0; value <= root; ++value) {
      if (numbers[value] == 0) continue;
      if (!values[value]) {
        unknown.push_back(static_cast<int64_t>(value));
        continue;
      }
      numbers[value] = std::ssize(shapes_);
      tree_.operands.push_back(values[value]);
      shapes_.push_back(values[value].shape());
    }
    for (const int64_t value : unknown) {
      numbers[value] = std::ssize(shapes_);
      Term& term = tree_.terms.emplace_back(TermOf(whole, value));
      for (int64_t& operand : term.operands) operand = numbers[operand];
      AddShapeOf(term);
    }
    Prepare();
  }
  // The command points to the members.
  Subtree(const Subtree&) = delete;
  Subtree& operator=(const Subtree&) = delete;

  bool fits() const { return columns_ == 0 ? elements_.fits() : rows_.fits(); }
  size_t num_operands() const { return tree_.operands.size(); }

  Tensor Run() {
    result_ = Tensor::OnDevice(tree_.dtype(), shapes_.back());
    if (columns_ == 0) {
      elements_.Run();
    } else {
      rows_.Run();
    }
    return std::move(result_);
  }

 private:
  void AddShapeOf(const Term& term) {
    Shape shape;
    for (const int64_t operand : term.operands) shape = BroadcastShapes(shape, shapes_[operand]);
    if (ReductionsIn(term.op) > 0) {
      is_ragged_ |= columns_ != 0 && columns_ != shape.dim(-1);
      columns_ = shape.dim(-1);
    }
    shapes_.push_back(ShortensRows(term.op) ? shape.WithDim(-1, 1) : shape);
  }

  void Prepare() {
    const Shape& shape = shapes_.back();
    if (columns_ == 0) {
      elements_ = ExpressionDispatch(tree_.terms, tree_.operands, shape, result_);
      return;
    }
    for (const Shape& each : shapes_) {
      is_ragged_ |= each.rank() > 0 && each.dim(-1) != 1 && each.dim(-1) != columns_;
    }
    if (is_ragged_) return;
    const Summary per_row = {{std::ssize(shapes_) - 1}, &result_, shape.num_elements(), columns_};
    rows_ = shape.dim(-1) == columns_
                ? RowDispatch(tree_, shape, &result_)
                : RowDispatch(tree_, shape.WithDim(-1, columns_), nullptr, per_row);
  }

  Tree tree_;
  // By value.
  std::vector<Shape> shapes_;
  // Of the rows that are reduced, or 0.
  int64_t columns_ = 0;
  bool is_ragged_ = false;
  Tensor result_;
  ExpressionDispatch elements_;
  RowDispatch rows_;
};

// What to compute ahead of a tree that is too large: the largest branch of the first term that does
// not fit, or that term if it has no branch left.
size_t FindCut(const Tree& tree, const Values& values) {
  size_t crowded = tree.operands.size();
  while (values[crowded] || Subtree(tree, values, crowded).fits()) ++crowded;
  size_t cut = crowded;
  size_t most_operands = 0;
  for (const int64_t branch : TermOf(tree, crowded).operands) {
    if (values[branch]) continue;
    const size_t num_operands = Subtree(tree, values, branch).num_operands();
    if (num_operands <= most_operands) continue;
    most_operands = num_operands;
    cut = branch;
  }
  return cut;
}

}  // namespace

Tensor Evaluate(const Tree& tree, const Shape& shape) {
  if (shape.num_elements() == 0) return Tensor::OnDevice(tree.dtype(), shape);
  Values values = tree.operands;
  values.resize(values.size() + tree.terms.size());
  while (!values.back()) {
    Subtree whole(tree, values, values.size() - 1);
    if (whole.fits()) return whole.Run().Reshaped(shape);
    const size_t cut = FindCut(tree, values);
    values[cut] = Subtree(tree, values, cut).Run();
  }
  return values.back().Reshaped(shape);
}

}  // namespace tensorloom::gpu
