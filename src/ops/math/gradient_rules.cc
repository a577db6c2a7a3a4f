#include "ops/math/gradient_rules.h"

namespace tensorloom {
namespace {

// The axes of the result along which `operand` is repeated, unless unknown sizes decide that.
std::optional<Dims> RepeatedAxes(const Shape& operand, const Shape& other) {
  if (other.is_scalar()) return Dims();
  if (!operand.has_rank() || !other.has_rank()) return std::nullopt;
  const int rank = std::max(operand.rank(), other.rank());
  Dims axes;
  for (int back = rank; back > 0; --back) {
    const bool is_added = back > operand.rank();
    if (!is_added && (back > other.rank() || other.dim(-back) == 1)) continue;
    if (is_added || operand.dim(-back) == 1) {
      axes.push_back(rank - back);
    } else if (operand.dim(-back) == kUnknownDim) {
      return std::nullopt;
    }
  }
  return axes;
}

Shape BroadcastOfOtherInputs(const GradientContext& c, int index) {
  if (c.num_inputs() == 2) return c.input(1 - index).shape();
  Shape shape;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (i != index) shape = BroadcastShapes(shape, c.input(i).shape());
  }
  return shape;
}

}  // namespace

void ChainByFactor(GradientContext& c, const Value& derivative) {
  c.Set(0, c.upstream() * Conjugate(derivative));
}

void ChainByDivisor(GradientContext& c, const Value& inverse_derivative) {
  c.Set(0, c.upstream() / Conjugate(inverse_derivative));
}

Value Unbroadcast(const Value& gradient, const Value& operand, const Shape& other) {
  const std::optional<Dims> axes = RepeatedAxes(operand.shape(), other);
  if (!axes) return Unbroadcast(gradient, operand);
  if (axes->empty()) return gradient;
  const bool keeps_rank = operand.rank() >= other.rank();
  const Value sum = ReduceSum(gradient, IntVector(*axes), keeps_rank);
  const bool are_all_added = operand.rank() + static_cast<int>(axes->size()) == other.rank();
  return keeps_rank || are_all_added ? sum : ReshapeLike(sum, operand);
}

Gradient UnbroadcastInput(const GradientContext& c, int index, const Gradient& gradient) {
  const Value& operand = c.input(index);
  const Shape other = BroadcastOfOtherInputs(c, index);
  if (!gradient.is_sparse()) return Unbroadcast(gradient.dense(), operand, other);
  const std::optional<Dims> axes = RepeatedAxes(operand.shape(), other);
  if (axes && axes->empty()) return gradient;
  // Rows that are summed anyway need not be put in their places first.
  const bool sums_rows = operand.shape().has_rank() && operand.rank() < other.rank();
  if (sums_rows) return Unbroadcast(gradient.sparse().values(), operand);
  return Unbroadcast(Densify(gradient.sparse(), c.op_name()), operand, other);
}

void SetUnbroadcast(GradientContext& c, int index, const Gradient& gradient) {
  c.Set(index, UnbroadcastInput(c, index, gradient));
}

Value Masked(const Value& gradient, const Value& condition, bool wanted) {
  const Value zero = ScalarLike(gradient, 0);
  return Emit("SelectV2", {condition, wanted ? gradient : zero, wanted ? zero : gradient});
}

Value Square(const Value& x) { return Emit("Square", {x}); }

Value OneUnlessZero(const Value& x) {
  return CastTo(Emit("NotEqual", {x, ScalarLike(x, 0)}), x.dtype());
}

}  // namespace tensorloom
