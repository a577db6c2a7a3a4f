// Ops that crop a tensor or extend it, by repeating it or with a border.
#include "base/checked_math.h"
#include "compute/strided_copy.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/moves.h"
#include "gpu/placed.h"
#include "ops/array/known_ints.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/array/strided_read.h"

namespace tensorloom {
namespace {

void SliceShape(ShapeContext& c) {
  const int rank = std::max(RankFromPerAxisVector(c, 1), RankFromPerAxisVector(c, 2));
  MergeShapes(c.input(1), c.input(2), "begin and size");
  if (rank < 0) return;
  const KnownInts begins(c, 1);
  const KnownInts sizes(c, 2);
  Dims dims(rank);
  for (int i = 0; i < rank; ++i) {
    const int64_t extent = c.input(0).dim(i);
    const int64_t limit = extent == kUnknownDim ? INT64_MAX : extent;
    const int64_t begin = begins[i].value_or(0);
    const int64_t size = sizes[i].value_or(kUnknownDim);
    TL_REQUIRE(begin >= 0 && begin <= limit && size >= -1 && size <= limit - begin, "begin[", i,
               "] = ", begin, " and size[", i, "] = ", size, " do not lie within shape ",
               c.input(0));
    const bool is_rest_known = sizes[i] == -1 && begins[i] && extent != kUnknownDim;
    dims[i] = is_rest_known ? extent - begin : size;
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

void SliceKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Shape& shape = c.output_shape(0);
  const Dims begin = c.input(1).ToInts();
  const Dims strides = StridesOf(input.shape());
  int64_t first = 0;
  for (size_t i = 0; i < begin.size(); ++i) first = CheckedAdd(first, begin[i] * strides[i]);
  c.SetOutput(0, ReadStrided(input, first, shape.dims(), strides, shape));
}

void SliceGradient(GradientContext& c) {
  const Value before = FoldCast(c.input(1));
  const Value end = Fold("AddV2", {before, ShapeOf(c.output())});
  const Value after = Fold("Sub", {ShapeOf(c.input(0)), end});
  const Value paddings = Fold("Pack", {before, after}, {{"axis", 1}});
  c.Set(0, Emit("Pad", {c.upstream(), paddings}));
}

void TileShape(ShapeContext& c) {
  const int rank = RankFromPerAxisVector(c, 1);
  if (rank < 0) return;
  const KnownInts multiples(c, 1);
  Dims dims(rank);
  for (int i = 0; i < rank; ++i) {
    TL_REQUIRE(multiples[i].value_or(0) >= 0, "multiples[", i, "] = ", *multiples[i],
               " must not be negative");
    const int64_t size = c.input(0).dim(i);
    const int64_t multiple = multiples[i].value_or(kUnknownDim);
    dims[i] = size == 0 || multiple == 0 ? 0 : MultiplyDims(size, multiple);
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

// Each axis becomes two, of which the outer does not move through the input.
void TileKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Dims multiples = c.input(1).ToInts();
  const Dims dense = StridesOf(input.shape());
  Dims dims;
  Dims strides;
  for (int i = 0; i < input.rank(); ++i) {
    dims.append(Dims{multiples[i], input.dim(i)});
    strides.append(Dims{0, dense[i]});
  }
  c.SetOutput(0, ReadStrided(input, 0, dims, strides, c.output_shape(0)));
}

void TileGradient(GradientContext& c) {
  const Value pairs = Fold("Pack", {FoldCast(c.input(1)), ShapeOf(c.input(0))}, {{"axis", 1}});
  const Value copies = Reshape(c.upstream(), Fold("Reshape", {pairs, IntVector({-1})}));
  c.Set(0, ReduceSum(copies, Fold("Mul", {RangeTo(RankOf(c.input(0))), IntScalar(2)})));
}

void BroadcastToShape(ShapeContext& c) {
  c.InputWithRank(1, 1);
  const Shape& input = c.input(0);
  const Shape target = c.ShapeValue(1);
  if (!target.has_rank()) return;
  TL_REQUIRE(input.rank() <= target.rank(), "Cannot broadcast shape ", input, " to ", target);
  Dims dims = target.dims();
  for (int i = 1; i <= input.rank(); ++i) {
    const int64_t size = input.dim(-i);
    if (size == 1 || size == kUnknownDim) continue;
    TL_REQUIRE(target.dim(-i) == size || target.dim(-i) == kUnknownDim, "Cannot broadcast shape ",
               input, " to ", target);
    dims[dims.size() - i] = size;
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

void BroadcastToKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Shape& shape = c.output_shape(0);
  const Dims strides = BroadcastStrides(input.shape(), shape.rank());
  c.SetOutput(0, ReadStrided(input, 0, shape.dims(), strides, shape));
}

void BroadcastToGradient(GradientContext& c) { c.Set(0, Unbroadcast(c.upstream(), c.input(0))); }

void PadShape(ShapeContext& c) {
  if (c.num_inputs() == 3) c.RequireScalar(2);
  const Shape ranked = PaddedInputShape(c);
  if (!ranked.has_rank()) return;
  const KnownInts paddings(c, 1);
  Dims dims = ranked.dims();
  for (size_t i = 0; i < 2 * dims.size(); ++i) {
    dims[i / 2] = AddDims(dims[i / 2], paddings[i].value_or(kUnknownDim));
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

// Writes each element once: axis by axis, the two borders of what is left, and last the input.
void PadKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  if (c.output_shape(0) == input.shape()) return ForwardKernel(c);
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;

  const Dims paddings = c.input(1).ToInts();
  Tensor border = c.num_inputs() == 3 ? c.input(2) : Tensor();
  if (IsPlacedOnGpu()) return gpu::Extend(gpu::Border::kFill, input, paddings, output, border);
  if (!border) border = Tensor::Zeros(input.dtype(), {});
  const Dims strides = StridesOf(output.shape());
  const Dims no_strides(strides.size(), 0);
  Dims block = output.shape().dims();
  int64_t corner = 0;
  for (int axis = 0; axis < input.rank(); ++axis) {
    block[axis] = paddings[2 * axis];
    CopyElements(block, border, {0, no_strides}, output, {corner, strides});
    corner += block[axis] * strides[axis];
    block[axis] = paddings[2 * axis + 1];
    CopyElements(block, border, {0, no_strides}, output,
                 {corner + input.dim(axis) * strides[axis], strides});
    block[axis] = input.dim(axis);
    if (block[axis] == 0) return;
  }
  CopyElements(block, input, {0, StridesOf(input.shape())}, output, {corner, strides});
}

void PadGradient(GradientContext& c) {
  const Value& x = c.input(0);
  if (c.needs(0)) {
    const Value before = Fold("GatherV2", {FoldCast(c.input(1)), IntScalar(0), IntScalar(1)});
    c.Set(0, Emit("Slice", {c.upstream(), before, ShapeOf(x)}));
  }
  if (c.num_inputs() == 3 && c.needs(2)) {
    const Value border = Emit("PadV2", {ZerosLike(x), c.input(1), ScalarLike(x, 1)});
    c.Set(2, SumAll(c.upstream() * border));
  }
}

}  // namespace

void RegisterExtentOps(OpRegistry& registry) {
  registry.Add("Slice")
      .SetShape(SliceShape)
      .SetKernel(SliceKernel)
      .SetMovesValues(2)
      .SetGradient(SliceGradient)
      .SetGpu(GpuCopies(0b110));
  registry.Add("Tile")
      .SetShape(TileShape)
      .SetKernel(TileKernel)
      .SetMovesValues(1)
      .SetGradient(TileGradient)
      .SetGpu(GpuCopies(0b10));
  registry.Add("BroadcastTo")
      .SetShape(BroadcastToShape)
      .SetKernel(BroadcastToKernel)
      .SetMovesValues(1)
      .SetGradient(BroadcastToGradient)
      .SetGpu(GpuCopies(0b10));
  registry.Add("Pad")
      .SetShape(PadShape)
      .SetKernel(PadKernel)
      .SetMovesValues(1)
      .SetGradient(PadGradient)
      .SetGpu(GpuCopies(0b10));
  registry.Add("PadV2")
      .SetShape(PadShape)
      .SetKernel(PadKernel)
      .SetGradient(PadGradient)
      .SetGpu(GpuCopies(0b10));
}

}  // namespace tensorloom
