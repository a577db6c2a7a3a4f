// XLA's slices, which move a block that would stick out back inside the tensor.
#include <algorithm>

#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "gpu/placed.h"
#include "ops/array/known_ints.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/array/strided_read.h"

namespace tensorloom {
namespace {

void RequireFit(const Shape& block, const Shape& input) {
  bool fits = !block.has_rank() || !input.has_rank() || block.rank() == input.rank();
  for (int i = 0; fits && i < block.rank(); ++i) {
    fits = input.dim(i) == kUnknownDim || block.dim(i) <= input.dim(i);
  }
  TL_REQUIRE(fits, "A block of shape ", block, " does not fit in shape ", input);
}

// The number of the element at the corner of a block that is not empty.
int64_t CornerOf(const Shape& block, const Shape& input, const Tensor& indices) {
  const Dims starts = indices.ToInts();
  int64_t corner = 0;
  for (int i = 0; i < input.rank(); ++i) {
    corner = corner * input.dim(i) + std::clamp<int64_t>(starts[i], 0, input.dim(i) - block.dim(i));
  }
  return corner;
}

void SliceShape(ShapeContext& c) {
  RankFromPerAxisVector(c, 1);
  RankFromPerAxisVector(c, 2);
  const Shape block = c.ShapeValue(2);
  RequireFit(block, c.input(0));
  c.SetOutput(0, block);
}

void SliceKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Shape& block = c.output_shape(0);
  if (block.num_elements() == 0) return static_cast<void>(c.Allocate(0));
  const int64_t corner = CornerOf(block, input.shape(), c.input(1));
  c.SetOutput(0, ReadStrided(input, corner, block.dims(), StridesOf(input.shape()), block));
}

void UpdateShape(ShapeContext& c) {
  RankFromPerAxisVector(c, 2);
  RequireFit(c.input(1), c.input(0));
  c.SetOutput(0, c.input(0));
}

void UpdateKernel(KernelContext& c) {
  const Tensor& update = c.input(1);
  if (update.empty()) return c.SetOutput(0, c.input(0));
  Tensor& output = c.AllocateFrom(0, 0);
  CopyElements(update.shape().dims(), update, {0, StridesOf(update.shape())}, output,
               {CornerOf(update.shape(), output.shape(), c.input(2)), StridesOf(output.shape())});
}

void SliceGradient(GradientContext& c) {
  c.Set(0, Emit("XlaDynamicUpdateSlice", {ZerosLike(c.input(0)), c.upstream(), c.input(1)}));
}

void UpdateGradient(GradientContext& c) {
  const Value& update = c.input(1);
  const Value& indices = c.input(2);
  if (c.needs(0)) c.Set(0, Emit(c.op_name(), {c.upstream(), ZerosLike(update), indices}));
  if (c.needs(1)) {
    const Value block = FoldCast(ShapeOf(update), indices.dtype());
    c.Set(1, Emit("XlaDynamicSlice", {c.upstream(), indices, block}));
  }
}

}  // namespace

void RegisterDynamicSliceOps(OpRegistry& registry) {
  registry.Add("XlaDynamicSlice")
      .SetShape(SliceShape)
      .SetKernel(SliceKernel)
      .SetGradient(SliceGradient)
      .SetGpu(GpuIndexes(0b110));
  registry.Add("XlaDynamicUpdateSlice")
      .SetShape(UpdateShape)
      .SetKernel(UpdateKernel)
      .SetGradient(UpdateGradient)
      .SetEffects(kPatchesInput)
      .SetGpu(GpuIndexes(0b100));
}

}  // namespace tensorloom
