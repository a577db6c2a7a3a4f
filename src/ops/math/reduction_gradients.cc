#include "ops/math/reduction_gradients.h"

#include <algorithm>

namespace tensorloom {
namespace {

// The reduced axes in rising order, if they and the input's rank are known.
std::optional<Dims> KnownAxes(const GradientContext& c) {
  const Tensor* value = c.input(1).constant();
  if (value == nullptr || !c.input(0).shape().has_rank()) return std::nullopt;
  Dims axes = value->ToInts();
  for (int64_t& axis : axes) axis = NormalizeAxis(axis, c.input(0).rank());
  std::sort(axes.begin(), axes.end());
  return axes;
}

// The reduced axes as an int32 vector with no negative element.
Value AxisVector(const GradientContext& c) {
  if (const std::optional<Dims> axes = KnownAxes(c)) return IntVector(*axes);
  const Value axes = Reshape(CastTo(c.input(1), DType::kInt32), IntVector({-1}));
  return Emit("FloorMod", {axes, RankOf(c.input(0))});
}

// Gives `value`, which has the output's shape, one that broadcasts against the input.
Value Aligned(const GradientContext& c, Value value) {
  if (value.shape().is_scalar() || c.attrs().GetBool("keep_dims")) return value;
  const Value& input = c.input(0);
  const std::optional<Dims> axes = KnownAxes(c);
  if (!axes) {
    const Value places = AxisVector(c);
    return Reshape(value, Emit("TensorScatterUpdate",
                               {ShapeOf(input), Emit("ExpandDims", {places, IntScalar(1)}),
                                Emit("OnesLike", {places})}));
  }
  const bool are_leading = axes->empty() || axes->back() + 1 == std::ssize(*axes);
  if (are_leading) return value;
  Dims dims = input.shape().dims();
  for (const int64_t axis : *axes) dims[axis] = 1;
  if (Shape(dims).is_known()) return Reshape(value, IntVector(dims));
  for (const int64_t axis : *axes) value = Emit("ExpandDims", {value, IntScalar(axis)});
  return value;
}

Value Spread(const GradientContext& c, const Value& value) {
  return Emit("BroadcastTo", {Aligned(c, value), ShapeOf(c.input(0))});
}

// How many elements go into each one of the output.
Value TermCount(const GradientContext& c) {
  if (const std::optional<Dims> axes = KnownAxes(c)) {
    int64_t count = 1;
    for (const int64_t axis : *axes) count = MultiplyDims(count, c.input(0).shape().dims()[axis]);
    if (count != kUnknownDim) return IntScalar(count);
  }
  const Value sizes = Emit("GatherV2", {ShapeOf(c.input(0)), AxisVector(c), IntScalar(0)});
  return Emit("Prod", {sizes, IntScalar(0)});
}

// For each element, the product of the others along an axis. Dividing by it would fail at a zero.
Value ProductOfOthers(const Value& x, const Value& axis) {
  const Value before = Emit("Cumprod", {x, axis}, {{"exclusive", true}});
  return before * Emit("Cumprod", {x, axis}, {{"exclusive", true}, {"reverse", true}});
}

// The reduced axes, and then the others.
Value ReducedAxesFirst(const GradientContext& c) {
  if (std::optional<Dims> order = KnownAxes(c)) {
    for (int axis = 0; axis < c.input(0).rank(); ++axis) {
      if (std::find(order->begin(), order->end(), axis) == order->end()) order->push_back(axis);
    }
    return IntVector(*order);
  }
  const Value axes = AxisVector(c);
  const Value all = Emit("Range", {IntScalar(0), RankOf(c.input(0)), IntScalar(1)});
  return ConcatVectors({axes, Emit("ListDiff", {all, axes})});
}

// The product of the others along all the reduced axes, which are brought to the front and merged.
Value ProductOfOthers(const GradientContext& c) {
  const Value& x = c.input(0);
  if (c.input(1).shape().num_elements() == 1) {
    return ProductOfOthers(x, Reshape(c.input(1), IntVector({})));
  }
  const Value order = ReducedAxesFirst(c);
  const Value moved = Emit("Transpose", {x, order});
  const Value matrix = Reshape(moved, Emit("Pack", {TermCount(c), SizeOf(c.output())}));
  return Emit("Transpose", {ReshapeLike(ProductOfOthers(matrix, IntScalar(0)), moved),
                            Emit("InvertPermutation", {order})});
}

}  // namespace

void SumGradient(GradientContext& c) { c.Set(0, Spread(c, c.upstream())); }

void MeanGradient(GradientContext& c) {
  const Value count = TermCount(c);
  const Value divisor = count.is_symbolic() ? CastTo(count, c.output().dtype())
                                            : ScalarLike(c.output(), count.tensor().ToDouble(""));
  c.Set(0, Spread(c, c.upstream() / divisor));
}

void ProdGradient(GradientContext& c) {
  const Value others = Conjugate(ProductOfOthers(c));
  c.Set(0, others * Aligned(c, c.upstream()));
}

void ExtremeGradient(GradientContext& c) {
  const Value is_extreme =
      CastTo(Emit("Equal", {c.input(0), Aligned(c, c.output())}), c.output().dtype());
  const Value ties = ReduceSum(is_extreme, c.input(1), c.attrs().GetBool("keep_dims"));
  c.Set(0, is_extreme * Aligned(c, c.upstream() / ties));
}

void EuclideanNormGradient(GradientContext& c) {
  c.Set(0, c.input(0) * Aligned(c, c.upstream() / c.output()));
}

}  // namespace tensorloom
