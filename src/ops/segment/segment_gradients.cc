#include "ops/segment/segment_gradients.h"

#include "compute/gather.h"
#include "ops/array/shape_arithmetic.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

bool HasNumSegments(const GradientContext& c) { return c.num_inputs() == 3; }

// Reduces other `data` over the op's own segments.
Value Reduce(const GradientContext& c, const char* reduction, const Value& data) {
  if (!HasNumSegments(c)) return Emit(StrCat("Segment", reduction), {data, c.input(1)});
  return Emit(StrCat("UnsortedSegment", reduction), {data, c.input(1), c.input(2)});
}

bool MayDropRows(const GradientContext& c) {
  if (!HasNumSegments(c)) return false;
  if (c.input(1).constant() == nullptr) return true;
  const Tensor ids = Cast(*c.input(1).constant(), DType::kInt64);
  return FindIndexOutOfRange(ids.values<int64_t>(), INT64_MAX) != ids.size();
}

// Gives each row of the data its segment's row of `totals`, or zeros if its id is negative.
Value Spread(const GradientContext& c, const Value& totals) {
  if (!MayDropRows(c)) return GatherRows(totals, c.input(1));
  if (totals.shape().num_elements() == 0) return ZerosLike(c.input(0));
  return Emit("GatherNd", {totals, Emit("ExpandDims", {c.input(1), IntScalar(-1)})},
              {{"bad_indices_policy", "IGNORE"}});
}

}  // namespace

void SegmentSumGradient(GradientContext& c) { c.Set(0, Spread(c, c.upstream())); }

void SegmentMeanGradient(GradientContext& c) {
  const Value& data = c.input(0);
  const Value one = IntScalar(1);
  const Value trailing = Fold("Fill", {Fold("Pack", {Fold("Sub", {RankOf(data), one})}), one});
  const Value column = Fold("ConcatV2", {ShapeOf(c.input(1)), trailing, IntScalar(0)});
  const Value counts = Reduce(c, "Sum", Emit("Fill", {column, ScalarLike(data, 1)}));
  c.Set(0, Spread(c, c.upstream() / counts));
}

// A row's gradient is the product of the others, which dividing gives only where it is not zero.
void SegmentProdGradient(GradientContext& c) {
  const Value& data = c.input(0);
  const Value zero = ScalarLike(data, 0);
  const Value is_zero = Emit("Equal", {data, zero});
  const Value nonzero = Emit("SelectV2", {is_zero, ScalarLike(data, 1), data});
  const Value zeros = Reduce(c, "Sum", CastTo(is_zero, DType::kInt32));
  const Value upstream =
      Emit("SelectV2", {Emit("Greater", {zeros, IntScalar(1)}), zero, c.upstream()});
  const Value others = Emit("SelectV2", {is_zero, Spread(c, Reduce(c, "Prod", nonzero)),
                                         Spread(c, c.output()) / nonzero});
  c.Set(0, Spread(c, upstream) * Conjugate(others));
}

void SegmentExtremeGradient(GradientContext& c) {
  const Value& data = c.input(0);
  const Value won = Emit("Equal", {data, Spread(c, c.output())});
  const Value ties = Reduce(c, "Sum", CastTo(won, data.dtype()));
  c.Set(0, Emit("SelectV2", {won, Spread(c, c.upstream() / ties), ScalarLike(data, 0)}));
}

}  // namespace tensorloom
