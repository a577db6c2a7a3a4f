#include "ops/array/concat_gradient.h"

#include "ops/array/shape_arithmetic.h"

namespace tensorloom {
namespace {

// The joined inputs are those from `first` up to `end`.
struct Parts {
  explicit Parts(const GradientContext& c)
      : first(c.op_name() == "Concat" ? 1 : 0),
        end(first + c.num_inputs() - 1),
        axis(FoldCast(c.input(first == 1 ? 0 : end))) {
    if (axis.constant() == nullptr) return;
    const int64_t given = axis.constant()->ToInt("axis");
    const int rank = c.output().rank();
    if (given >= 0 || rank > 0) known_axis = static_cast<int>(given < 0 ? given + rank : given);
  }

  int first;
  int end;
  Value axis;
  // Counted from the start.
  std::optional<int> known_axis;
};

// The size of every part along the axis, if all are known.
std::optional<Dims> KnownSizes(const GradientContext& c, const Parts& parts) {
  if (!parts.known_axis) return std::nullopt;
  Dims sizes;
  for (int i = parts.first; i < parts.end; ++i) {
    sizes.push_back(c.input(i).shape().dim(*parts.known_axis));
    if (sizes.back() == kUnknownDim) return std::nullopt;
  }
  return sizes;
}

Value ComputedSizes(const GradientContext& c, const Parts& parts) {
  const Value axis =
      Fold("FloorMod", {Fold("Reshape", {parts.axis, IntVector({})}), RankOf(c.output())});
  const Values shapes =
      EmitAll("ShapeN", std::span(c.inputs()).subspan(parts.first, parts.end - parts.first));
  return Emit("GatherV2", {Emit("Pack", shapes), axis, IntScalar(1)});
}

// The pieces of `whole` for the parts whose gradients are wanted.
Values CutAlongAxis(const GradientContext& c, const Parts& parts, const Value& whole) {
  const int count = parts.end - parts.first;
  const std::optional<Dims> sizes = KnownSizes(c, parts);
  bool needs_all = true;
  for (int i = parts.first; i < parts.end; ++i) needs_all &= c.needs(i);
  if (needs_all || !sizes || whole.rank() < 0) {
    return EmitAll("SplitV",
                   {whole, sizes ? IntVector(*sizes) : ComputedSizes(c, parts), parts.axis},
                   {{"num_split", count}});
  }
  Values pieces(count);
  Dims begin(whole.rank(), 0);
  Dims extent(whole.rank(), -1);
  const int axis = NormalizeAxis(*parts.known_axis, whole.rank());
  for (int i = 0; i < count; ++i) {
    extent[axis] = (*sizes)[i];
    if (c.needs(parts.first + i)) {
      pieces[i] = Emit("Slice", {whole, IntVector(begin), IntVector(extent)});
    }
    begin[axis] += extent[axis];
  }
  return pieces;
}

// Each part gets the rows that fall within it.
void DealRows(GradientContext& c, const Parts& parts, const IndexedSlices& upstream) {
  const Value& indices = upstream.indices();
  Value start = FoldCast(IntScalar(0), indices.dtype());
  for (int i = parts.first; i < parts.end; ++i) {
    const Value stop = Fold("AddV2", {start, FoldCast(DimOf(c.input(i), 0), indices.dtype())});
    if (c.needs(i)) {
      const Value is_inside = Emit(
          "LogicalAnd", {Emit("GreaterEqual", {indices, start}), Emit("Less", {indices, stop})});
      const Value picked = Reshape(Emit("Where", {is_inside}), IntVector({-1}));
      c.Set(i, IndexedSlices{GatherRows(upstream.values(), picked),
                             GatherRows(indices, picked) - start, ShapeOf(c.input(i))});
    }
    start = stop;
  }
}

}  // namespace

void ConcatGradient(GradientContext& c) {
  const Parts parts(c);
  const bool stays_sparse = c.raw_upstream().is_sparse() && parts.known_axis;
  if (stays_sparse && parts.known_axis == 0) return DealRows(c, parts, c.raw_upstream().sparse());
  const Values pieces =
      CutAlongAxis(c, parts, stays_sparse ? c.raw_upstream().sparse().values() : c.upstream());
  for (int i = parts.first; i < parts.end; ++i) {
    if (!c.needs(i)) continue;
    const Value& piece = pieces[i - parts.first];
    if (stays_sparse) {
      c.Set(i, IndexedSlices(piece, c.raw_upstream().sparse().indices(), ShapeOf(c.input(i))));
    } else {
      c.Set(i, piece);
    }
  }
}

}  // namespace tensorloom
