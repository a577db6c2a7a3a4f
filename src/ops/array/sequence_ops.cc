// Ops that reverse or rotate the elements along an axis.
#include "base/checked_math.h"
#include "compute/strided_copy.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/moves.h"
#include "gpu/placed.h"
#include "ops/array/shape_arithmetic.h"

namespace tensorloom {
namespace {

void ReverseSequenceShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  const int64_t count = c.InputWithRank(1, 1).dim(0);
  const int64_t sequence_axis = c.attrs().GetInt("seq_dim");
  const int64_t batch_axis = c.attrs().GetInt("batch_dim");
  if (!input.has_rank()) return;
  TL_REQUIRE(InRange(sequence_axis, input.rank()) && InRange(batch_axis, input.rank()) &&
                 sequence_axis != batch_axis,
             "seq_dim = ", sequence_axis, " and batch_dim = ", batch_axis,
             " must be different axes of shape ", input);
  const auto axis = static_cast<int>(batch_axis);
  c.SetOutput(0, input.WithDim(axis, MergeDims(input.dim(axis), count,
                                               "The numbers of sequences and of seq_lengths")));
}

void ReverseSequenceKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const auto sequence_axis = static_cast<int>(c.attrs().GetInt("seq_dim"));
  const auto batch_axis = static_cast<int>(c.attrs().GetInt("batch_dim"));
  const Dims lengths = c.input(1).ToInts();
  const Dims strides = StridesOf(input.shape());
  Dims backwards = strides;
  backwards[sequence_axis] = -strides[sequence_axis];
  Dims block = input.shape().WithDim(batch_axis, 1).dims();
  Tensor output = ClonePlaced(input);
  for (size_t i = 0; i < lengths.size(); ++i) {
    TL_REQUIRE(lengths[i] >= 0 && lengths[i] <= input.dim(sequence_axis), "seq_lengths[", i,
               "] = ", lengths[i], " is not in [0, ", input.dim(sequence_axis), "]");
    if (lengths[i] < 2 || input.empty()) continue;
    block[sequence_axis] = lengths[i];
    const int64_t first = static_cast<int64_t>(i) * strides[batch_axis];
    const int64_t last = first + (lengths[i] - 1) * strides[sequence_axis];
    CopyElements(block, input, {last, backwards}, output, {first, strides});
  }
  c.SetOutput(0, std::move(output));
}

void ReverseSequenceGradient(GradientContext& c) {
  c.Set(0, Emit("ReverseSequence", {c.upstream(), c.input(1)},
                c.attrs().Pick({"seq_dim", "batch_dim"})));
}

void RollShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  input.RequireRankAtLeast(1, "input");
  MergeShapes(c.input(1), c.input(2), "shift and axis").RequireRankAtMost(1, "axis");
  c.SetOutput(0, input);
  if (!input.has_rank()) return;
  for (const int64_t axis : c.IntValues(2).value_or(Dims())) NormalizeAxis(axis, input.rank());
}

// For 0 < shift < the axis's size.
Tensor Rolled(const Tensor& input, int axis, int64_t shift) {
  Tensor output(input.dtype(), input.shape());
  const int64_t rows = input.shape().Slice(0, axis).num_elements();
  const int64_t columns = input.shape().Slice(axis).num_elements();
  const int64_t wrapped = columns / input.dim(axis) * shift;
  const size_t width = input.element_size();
  const Dims strides{columns, 1};
  StridedCopy(width, {rows, columns - wrapped}, input.data(), strides,
              output.mutable_data() + wrapped * width, strides);
  StridedCopy(width, {rows, wrapped}, input.data() + (columns - wrapped) * width, strides,
              output.mutable_data(), strides);
  return output;
}

void RollKernel(KernelContext& c) {
  Tensor result = c.input(0);
  if (result.empty()) return ForwardKernel(c);
  const Dims shifts = c.input(1).ToInts();
  const Dims axes = c.input(2).ToInts();
  Dims totals(result.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = NormalizeAxis(axes[i], result.rank());
    const int64_t size = result.dim(axis);
    totals[axis] = (totals[axis] + shifts[i] % size + size) % size;
  }
  if (IsPlacedOnGpu()) {
    Dims paddings;
    for (const int64_t shift : totals) paddings.append(Dims{shift, -shift});
    return gpu::Extend(gpu::Border::kWrap, result, paddings, c.Allocate(0));
  }
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (totals[axis] != 0) result = Rolled(result, axis, totals[axis]);
  }
  c.SetOutput(0, std::move(result));
}

void RollGradient(GradientContext& c) {
  c.Set(0, Emit("Roll", {c.upstream(), Fold("Neg", {c.input(1)}), c.input(2)}));
}

}  // namespace

void RegisterSequenceOps(OpRegistry& registry) {
  registry.Add("ReverseSequence")
      .SetShape(ReverseSequenceShape)
      .SetKernel(ReverseSequenceKernel)
      .SetGradient(ReverseSequenceGradient)
      .SetGpu(GpuCopies(0b10));
  registry.Add("Roll")
      .SetShape(RollShape)
      .SetKernel(RollKernel)
      .SetGradient(RollGradient)
      .SetGpu(GpuCopies(0b110));
}

}  // namespace tensorloom
