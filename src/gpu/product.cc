#include "gpu/product.h"

#include <algorithm>
#include <bit>

#include "compute/strided_copy.h"
#include "gpu/arithmetic.h"
#include "gpu/placed.h"
#include "gpu/product_tiling.h"

namespace tensorloom::gpu {
namespace {

using enum Contraction::Role;
using enum Contraction::Side;
using Axis = Contraction::Axis;

// Merges the axes that all three tensors walk as one, and returns the number of places. One axis
// is always left, so that a size of 1 needs no shader of its own.
int64_t Simplify(Contraction& c, Contraction::Role role) {
  std::vector<Axis> merged;
  int64_t count = 1;
  for (Axis axis : c.axes[role]) {
    count *= axis.size;
    if (count > INT32_MAX) Fail(Code::kResourceExhausted, "The product is too large for the GPU");
    bool meets_edge = false;
    bool continues = !merged.empty() && merged.back().dimension == 0;
    for (const int side : {kLeft, kRight, kResult}) {
      for (const Edge& edge : c.edges[side]) {
        meets_edge |= std::cmp_equal(edge.dimension.bits, axis.dimension);
      }
      continues = continues && merged.back().strides[side] == axis.strides[side] * axis.size;
    }
    if (!meets_edge) axis.dimension = 0;
    if (continues && !meets_edge) {
      merged.back() = {merged.back().size * axis.size, axis.strides};
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.empty()) merged.push_back({1, {}});
  // Nothing is divided by the outermost size.
  merged[0].is_fixed = false;
  c.axes[role] = std::move(merged);
  return count;
}

// Whether four neighbours along the role's axes are always an aligned vector of that tensor.
bool HasVectors(const Contraction& c, int side, Contraction::Role role, size_t first) {
  const Axis& inner = c.axes[role].back();
  int64_t multiples = inner.size | c.starts[side] | static_cast<int64_t>(first);
  for (const std::vector<Axis>& axes : c.axes) {
    for (const Axis& axis : axes) multiples |= &axis == &inner ? 0 : axis.strides[side];
  }
  return inner.strides[side] == 1 && (inner.dimension == 0 || inner.steps[side] == 0) &&
         multiples % 4 == 0;
}

bool IsAlongDepth(const Contraction& c, int side, Contraction::Role outer) {
  const int64_t across = c.axes[outer].back().strides[side];
  const int64_t down = std::abs(c.axes[kDepth].back().strides[side]);
  return across == 0 || (down != 0 && down < across);
}

std::vector<ProductAxis> FieldsOf(const std::vector<Axis>& axes) {
  std::vector<ProductAxis> fields;
  fields.reserve(axes.size());
  for (const Axis& axis : axes) {
    fields.push_back({.size = axis.size,
                      .fixed_size = axis.is_fixed ? axis.size : 0,
                      .strides = Dims(std::span(axis.strides)),
                      .dimension = axis.dimension,
                      .steps = axis.dimension == 0 ? Dims() : Dims(std::span(axis.steps))});
  }
  return fields;
}

Command Encode(const Product& product, const ProductSizes& sizes, const ProductTiling& tiling) {
  if (tiling.is_tiled) {
    return Command(TiledProductCommand{.product = product,
                                       .row_lanes = tiling.row_lanes,
                                       .column_lanes = tiling.column_lanes,
                                       .rows_per_lane = tiling.rows_per_lane,
                                       .columns_per_lane = tiling.columns_per_lane});
  }
  return Command(DirectProductCommand{
      .product = product,
      .rows_per_lane = tiling.rows_per_lane,
      .is_channelwise = sizes.is_channelwise,
      .has_slices = tiling.slices > 1,
      .has_slices_first = tiling.slices > 1 && sizes.is_right_along_depth,
      .has_only_slices = tiling.slices == kDirectLanes,
      .column_bits = std::countr_zero(static_cast<uint32_t>(tiling.column_lanes)),
      .slice_bits = std::countr_zero(static_cast<uint32_t>(tiling.slices))});
}

// Puts the result's neighbours along the columns, where lanes and vectors lie.
bool Orient(Contraction& c) {
  const bool is_exchanged = !c.axes[kRows].empty() && c.axes[kRows].back().strides[kResult] == 1;
  if (is_exchanged) c.Exchange(kLeft, kRight, kRows, kColumns);
  if (c.axes[kColumns].empty()) c.axes[kColumns].swap(c.axes[kStack]);
  return is_exchanged;
}

bool IsChannelwise(const Contraction& c) {
  return std::ranges::any_of(c.axes[kColumns],
                             [](const Axis& axis) { return axis.strides[kLeft] != 0; });
}

}  // namespace

void Contraction::Add(Role role, const Axis& axis) {
  if (axis.size != 1) axes[role].push_back(axis);
}

void Contraction::Add(int64_t size, const Three& strides) {
  const Role kept = strides[kRight] == 0 ? kRows : (strides[kLeft] == 0 ? kColumns : kStack);
  Add(strides[kResult] == 0 ? kDepth : kept, {size, strides});
}

void Contraction::Bound(Side side, int dimension, int64_t start, int64_t limit, int64_t stride) {
  starts[side] += start * stride;
  int64_t lowest = start;
  int64_t highest = start;
  for (const std::vector<Axis>& group : axes) {
    for (const Axis& axis : group) {
      if (axis.dimension != dimension) continue;
      (axis.steps[side] < 0 ? lowest : highest) += (axis.size - 1) * axis.steps[side];
    }
  }
  if (lowest < 0 || highest >= limit) edges[side].push_back({dimension, start, limit});
}

void Contraction::Exchange(Side a, Side b, Role first, Role second) {
  axes[first].swap(axes[second]);
  edges[a].swap(edges[b]);
  std::swap(starts[a], starts[b]);
  for (std::vector<Axis>& group : axes) {
    for (Axis& axis : group) {
      std::swap(axis.strides[a], axis.strides[b]);
      std::swap(axis.steps[a], axis.steps[b]);
    }
  }
}

Tensor Contract(Contraction c, const Tensor& first, const Tensor& second, DType dtype,
                const Shape& shape, Epilogue epilogue) {
  const auto size = static_cast<int64_t>(CheckedTensorSize(dtype, shape));
  if (first.empty() || second.empty() || size == 0) {
    return ApplyApart(epilogue, ZerosPlaced(dtype, shape), dtype);
  }
  const bool is_exchanged = !IsChannelwise(c) && Orient(c);
  const Tensor& left = is_exchanged ? second : first;
  const Tensor& right = is_exchanged ? first : second;
  Dims counts;
  for (const auto role : {kStack, kRows, kColumns, kDepth}) counts.push_back(Simplify(c, role));

  ProductSizes sizes = {counts[kStack], counts[kRows],    counts[kColumns],
                        counts[kDepth], IsChannelwise(c), IsAlongDepth(c, kRight, kColumns)};
  const int64_t wanted_parts = c.has_gaps ? 1 : CountParts(sizes);
  sizes.depth = DivideRoundingUp(sizes.depth, wanted_parts * kStripDepth) * kStripDepth;
  sizes.depth = std::min(sizes.depth, counts[kDepth]);
  const int64_t parts = DivideRoundingUp(counts[kDepth], sizes.depth);
  sizes.stack *= parts;
  const ProductTiling tiling = ChooseTiling(sizes);

  const auto traversal = [&](int side, Contraction::Role along, size_t start) {
    if (sizes.is_channelwise) along = kColumns;
    return Traversal{.start = c.starts[side],
                     .edges = c.edges[side],
                     .is_along_depth = along == kDepth,
                     .is_vector = HasVectors(c, side, along, start)};
  };
  const bool is_left_along_depth = tiling.rows_per_lane == 1 || IsAlongDepth(c, kLeft, kRows);
  const Traversal traversals[] = {
      traversal(kLeft, is_left_along_depth ? kDepth : kRows, FirstElement(left)),
      traversal(kRight, sizes.is_right_along_depth ? kDepth : kColumns, FirstElement(right)),
      traversal(kResult, kColumns, static_cast<size_t>(size))};
  std::vector<ProductAxis> axes[4];
  for (const int role : {kStack, kRows, kColumns, kDepth}) axes[role] = FieldsOf(c.axes[role]);

  const bool is_final = parts == 1 && !c.has_gaps;
  BoundEpilogue bound(is_final ? epilogue : Epilogue(), traversals[kResult].is_vector ? 4 : 1);
  Tensor result;
  Command command;
  do {
    result = parts > 1    ? Tensor::OnDevice(DType::kFloat32, {parts, size})
             : c.has_gaps ? ZerosPlaced(dtype, shape)
                          : Tensor::OnDevice(bound.StoredType(dtype), shape);
    command = Encode({.left = left,
                      .right = right,
                      .result = result,
                      .traversals = traversals,
                      .stack = axes[kStack],
                      .rows = axes[kRows],
                      .columns = axes[kColumns],
                      .depth = axes[kDepth],
                      .counts = counts,
                      .parts = parts,
                      .part_depth = sizes.depth,
                      .part_stride = size,
                      .skips_padding = c.skips_padding,
                      .epilogue = bound.fields()},
                     sizes, tiling);
  } while (!command.fits() && bound.LeaveLast());
  command.Run(tiling.workgroups);
  if (is_final) return bound.Finish(result);
  if (parts > 1) result = Reduce("Sum", result, AxisSet().set(0), shape);
  return ApplyApart(epilogue, std::move(result), dtype);
}

Tensor MatMul(const Tensor& left, bool transpose_left, const Tensor& right, bool transpose_right,
              const Shape& shape, Epilogue epilogue) {
  Contraction c;
  if (!left.empty() && !right.empty()) {
    const Dims left_strides = BroadcastStrides(left.shape(), shape.rank());
    const Dims right_strides = BroadcastStrides(right.shape(), shape.rank());
    const Dims strides = StridesOf(shape);
    for (int axis = 0; axis < shape.rank() - 2; ++axis) {
      c.Add(shape.dim(axis), {left_strides[axis], right_strides[axis], strides[axis]});
    }
    const int64_t rows = shape.dim(-2);
    const int64_t columns = shape.dim(-1);
    const int64_t depth = left.dim(transpose_left ? -2 : -1);
    c.Add(rows, {transpose_left ? 1 : depth, 0, columns});
    c.Add(columns, {0, transpose_right ? depth : 1, 1});
    c.Add(depth, {transpose_left ? rows : 1, transpose_right ? 1 : columns, 0});
  }
  return Contract(std::move(c), left, right, left.dtype(), shape, epilogue);
}

}  // namespace tensorloom::gpu
