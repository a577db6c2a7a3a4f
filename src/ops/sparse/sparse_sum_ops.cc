// Ops that reduce a sparse tensor along axes, or add two of them.
#include "ops/array/gather.h"
#include "ops/array/scatter.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/segment/sorted_segments.h"
#include "ops/sparse/sparse_tensor.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

// The entries of a sparse tensor, with those that have equal coordinates put in one group.
struct Groups {
  explicit Groups(const Tensor& all_indices) {
    const Coordinates coordinates(all_indices);
    order = coordinates.SortedOrder();
    ids = Tensor(DType::kInt64, {all_indices.dim(0)});
    std::vector<uint32_t> firsts;
    for (size_t i = 0; i < order.size(); ++i) {
      if (i == 0 || !std::ranges::equal(coordinates[order[i]], coordinates[firsts.back()])) {
        firsts.push_back(order[i]);
      }
      ids.mutable_data<int64_t>()[i] = static_cast<int64_t>(firsts.size()) - 1;
    }
    indices = TakeRows(all_indices, firsts);
  }

  Tensor Reduce(SegmentReduction reduction, const Tensor& values) const {
    return ReduceSortedSegments(reduction, values, order, ids, {indices.dim(0)});
  }

  // The entries in row-major order, and the group of each.
  std::vector<uint32_t> order;
  Tensor ids;
  // The coordinates of each group.
  Tensor indices;
};

// For each axis of a reduction's result, the input's axis, or -1 for a reduced one that is kept.
Dims ResultAxes(const OpContext& c, const Tensor& reduced, int rank) {
  Dims is_reduced(rank, 0);
  for (const int64_t axis : reduced.ToInts()) is_reduced[NormalizeAxis(axis, rank)] = 1;
  Dims axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (is_reduced[axis] == 0) {
      axes.push_back(axis);
    } else if (c.attrs().GetBool("keep_dims")) {
      axes.push_back(-1);
    }
  }
  return axes;
}

Dims ResultDims(const Dims& dims, const Dims& axes) {
  Dims result;
  for (const int64_t axis : axes) result.push_back(axis < 0 ? 1 : dims[static_cast<size_t>(axis)]);
  return result;
}

void ReduceShape(ShapeContext& c) {
  CheckSparseInput(c, 0);
  c.input(3).RequireRankAtMost(1, "reduction_axes");
  const Shape dense = c.ShapeValue(2);
  if (c.num_outputs() == 3) return SetSparseOutput(c, kUnknownDim);
  if (!dense.has_rank() || c.value(3) == nullptr) return;
  c.SetOutput(0, Shape(ResultDims(dense.dims(), ResultAxes(c, *c.value(3), dense.rank()))));
}

// The zeros that are left out take no part in a maximum.
void ReduceKernel(KernelContext& c) {
  const Dims dims = c.input(2).ToInts();
  const Coordinates indices(c.input(0));
  indices.RequireInside(dims);
  const Dims axes = ResultAxes(c, c.input(3), static_cast<int>(dims.size()));
  Tensor targets(DType::kInt64, {c.input(0).dim(0), static_cast<int64_t>(axes.size())});
  auto* to = targets.mutable_data<int64_t>();
  for (size_t i = 0; i < indices.count(); ++i) {
    for (const int64_t axis : axes) *to++ = axis < 0 ? 0 : indices[i][static_cast<size_t>(axis)];
  }
  const Groups groups(targets);
  const bool sums = c.op_name().starts_with("SparseReduceSum");
  Tensor totals = groups.Reduce(sums ? SegmentReduction::kSum : SegmentReduction::kMax, c.input(1));
  if (c.num_outputs() == 1) {
    Tensor& dense = c.AllocateZeros(0);
    return ScatterRows(ScatterMode::kUpdate,
                       Coordinates(groups.indices).Offsets(StridesOf(dense.shape())), totals,
                       dense);
  }
  c.SetOutput(0, groups.indices);
  c.SetOutput(1, std::move(totals));
  c.SetOutput(2, Tensor::IntVector(DType::kInt64, ResultDims(dims, axes)));
}

void ReduceSumGradient(GradientContext& c) {
  const Value& shape = c.input(2);
  const Value axes =
      Fold("FloorMod", {Fold("Reshape", {c.input(3), IntVector({-1, 1})}), SizeOf(shape)});
  const Value ones =
      Fold("Fill", {Fold("Pack", {SizeOf(axes)}), FoldCast(IntScalar(1), DType::kInt64)});
  const Value totals = Reshape(c.upstream(), Fold("TensorScatterUpdate", {shape, axes, ones}));
  c.Set(1, Emit("SparseDenseCwiseAdd", {c.input(0), ZerosLike(c.input(1)), shape, totals}));
}

void SparseAddShape(ShapeContext& c) {
  c.RequireScalar(6);
  const int64_t rank = CheckSparseInput(c, 0).rank;
  SetSparseOutput(c, MergeDims(rank, CheckSparseInput(c, 3).rank, "The ranks of a and b"));
}

// The threshold applies only where both operands have a value.
void SparseAddKernel(KernelContext& c) {
  const Dims dims = DenseShapeOf(c.input(2));
  TL_REQUIRE(dims == c.input(5).ToInts(), "a and b must have the same shape, but have ", dims,
             " and ", c.input(5).ToInts());
  const Groups groups(JoinRows(c.input(0), c.input(3)));
  const Tensor sums = groups.Reduce(SegmentReduction::kSum, JoinRows(c.input(1), c.input(4)));
  const Tensor wide = Cast(sums, DType::kComplex128);
  const double threshold = c.input(6).ToDouble("thresh");
  std::vector<uint32_t> sizes(sums.size());
  for (const int64_t id : groups.ids.values<int64_t>()) ++sizes[static_cast<size_t>(id)];
  std::vector<uint32_t> kept;
  for (uint32_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 1 || std::abs(wide.data<Complex128>()[i]) >= threshold) kept.push_back(i);
  }
  c.SetOutput(0, TakeRows(groups.indices, kept));
  c.SetOutput(1, TakeRows(sums, kept));
  c.SetOutput(2, c.input(2));
}

void SparseAddGradient(GradientContext& c) {
  const Values gradients =
      EmitAll("SparseAddGrad", {c.upstream(1), c.input(0), c.input(3), c.output(0)});
  c.Set(1, gradients[0]);
  c.Set(4, gradients[1]);
}

void SparseAddGradShape(ShapeContext& c) {
  const Shape sum = c.InputWithRank(3, 2);
  MergeDims(sum.dim(0), c.InputWithRank(0, 1).dim(0),
            "The numbers of sum_indices and of gradients");
  for (int i = 0; i < 2; ++i) {
    const Shape operand = c.InputWithRank(i + 1, 2);
    MergeDims(operand.dim(1), sum.dim(1), "The ranks of an operand and of the sum");
    c.SetOutput(i, {operand.dim(0)});
  }
}

// Groups the sum's entries with each operand's, which then read their group's total.
void SparseAddGradKernel(KernelContext& c) {
  const Tensor& gradient = c.input(0);
  for (int i = 0; i < 2; ++i) {
    const Tensor zeros = Tensor::Zeros(gradient.dtype(), c.output_shape(i));
    const Groups groups(JoinRows(c.input(i + 1), c.input(3)));
    std::vector<uint32_t> group_of(groups.order.size());
    for (size_t j = 0; j < group_of.size(); ++j) {
      group_of[groups.order[j]] = static_cast<uint32_t>(groups.ids.data<int64_t>()[j]);
    }
    group_of.resize(zeros.size());
    c.SetOutput(
        i, TakeRows(groups.Reduce(SegmentReduction::kSum, JoinRows(zeros, gradient)), group_of));
  }
}

}  // namespace

void RegisterSparseSumOps(OpRegistry& registry) {
  registry.Add("SparseReduceSum")
      .SetShape(ReduceShape)
      .SetKernel(ReduceKernel)
      .SetGradient(ReduceSumGradient);
  for (const char* name : {"SparseReduceSumSparse", "SparseReduceMax", "SparseReduceMaxSparse"}) {
    registry.Add(name).SetShape(ReduceShape).SetKernel(ReduceKernel);
  }
  registry.Add("SparseAdd")
      .SetShape(SparseAddShape)
      .SetKernel(SparseAddKernel)
      .SetGradient(SparseAddGradient);
  registry.Add("SparseAddGrad")
      .SetShape(SparseAddGradShape)
      .SetKernel(SparseAddGradKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
