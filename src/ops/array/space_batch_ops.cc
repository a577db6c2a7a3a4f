// Ops that move blocks of a tensor's spatial axes into its batch and back, as dilated convolutions
// do. Their last input is the margins: what is padded or cropped around the spatial axes.
#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "compute/strided_copy.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/placed.h"
#include "ops/array/known_ints.h"
#include "ops/array/space_batch_gpu.h"

namespace tensorloom {
namespace {

bool MovesToBatch(const OpContext& c) { return c.op_name().starts_with("SpaceToBatch"); }

// The first versions of the ops have two spatial axes, and one size for both.
Dims SquareBlock(const OpContext& c) { return Dims(2, c.attrs().GetInt("block_size")); }

// With kUnknownDim for sizes that are not known; absent if their number is not.
std::optional<Dims> KnownBlock(const ShapeContext& c) {
  if (c.num_inputs() == 2) return SquareBlock(c);
  TL_REQUIRE(c.input(1).rank() == 1, "block_shape must have rank 1, but has shape ", c.input(1));
  const KnownInts sizes(c, 1);
  if (sizes.size() == kUnknownDim) return std::nullopt;
  Dims block(static_cast<size_t>(sizes.size()));
  for (size_t i = 0; i < block.size(); ++i) {
    TL_REQUIRE(sizes[i].value_or(1) > 0, "block_shape[", i, "] = ", *sizes[i], " must be positive");
    block[i] = sizes[i].value_or(kUnknownDim);
  }
  return block;
}

int64_t DivideByBlock(int64_t size, int64_t block, std::string_view what) {
  if (size == kUnknownDim || block == kUnknownDim) return kUnknownDim;
  TL_REQUIRE(size % block == 0, what, ", ", size, ", is not divisible by the block's, ", block);
  return size / block;
}

int64_t Cropped(int64_t size, int64_t crop) {
  if (size == kUnknownDim || crop == kUnknownDim) return kUnknownDim;
  TL_REQUIRE(crop <= size, "Cannot crop ", crop, " from an axis of size ", size);
  return size - crop;
}

void SpaceBatchShape(ShapeContext& c) {
  const int last = c.num_inputs() - 1;
  const Shape input = last == 1 ? c.InputWithRank(0, 4) : c.input(0);
  const std::optional<Dims> block = KnownBlock(c);
  if (!block) return c.SetOutput(0, Shape::UnknownOfRank(input.rank()));
  const auto axes = static_cast<int>(block->size());
  TL_REQUIRE(c.input(last).IsCompatibleWith({axes, 2}), c.input_name(last), " must have shape [",
             axes, ",2], but has shape ", c.input(last));
  input.RequireRankAtLeast(axes + 1, "input");
  if (!input.has_rank()) return;

  const KnownInts margins(c, last);
  Dims dims = input.dims();
  int64_t block_size = 1;
  for (size_t i = 0; i < block->size(); ++i) {
    int64_t margin = 0;
    for (const std::optional<int64_t> side : {margins[2 * i], margins[2 * i + 1]}) {
      TL_REQUIRE(side.value_or(0) >= 0, c.input_name(last), " must not be negative, but holds ",
                 *side);
      margin = AddDims(margin, side.value_or(kUnknownDim));
    }
    int64_t& size = dims[i + 1];
    size = MovesToBatch(c) ? DivideByBlock(AddDims(size, margin), (*block)[i], "A padded size")
                           : Cropped(MultiplyDims(size, (*block)[i]), margin);
    block_size = MultiplyDims(block_size, (*block)[i]);
  }
  dims[0] = MovesToBatch(c) ? MultiplyDims(dims[0], block_size)
                            : DivideByBlock(dims[0], block_size, "The batch size");
  c.SetOutput(0, Shape(std::move(dims)));
}

// The elements that lie at one place within their blocks, as a strided view of either tensor.
struct Phase {
  Dims dims;
  Dims space_strides;
  int64_t space_first = 0;
  int64_t batch_first = 0;
};

// Places within a block are numbered in row-major order.
Phase FindPhase(int64_t place, const Dims& block, const Dims& margins, const Shape& space,
                const Dims& batch_strides) {
  Phase phase{.dims = space.dims(), .space_strides = StridesOf(space)};
  phase.batch_first = place * space.dim(0) * batch_strides[0];
  for (size_t axis = block.size(); axis > 0; --axis) {
    const int64_t step = block[axis - 1];
    const int64_t start = place % step - margins[2 * (axis - 1)];
    place /= step;
    const int64_t skipped = start < 0 ? CeilDiv(-start, step) : 0;
    const int64_t first = start + skipped * step;
    if (first >= phase.dims[axis]) return {};
    phase.dims[axis] = CeilDiv(phase.dims[axis] - first, step);
    phase.space_first += first * phase.space_strides[axis];
    phase.batch_first += skipped * batch_strides[axis];
    phase.space_strides[axis] *= phase.dims[axis] > 1 ? step : 0;
  }
  return phase;
}

void SpaceBatchKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const bool to_batch = MovesToBatch(c);
  const bool pads = c.output_shape(0).num_elements() > static_cast<int64_t>(input.size());
  const Dims block = c.num_inputs() == 2 ? SquareBlock(c) : c.input(1).ToInts();
  const Dims margins = c.inputs().back().ToInts();
  const bool is_empty = input.empty() || c.output_shape(0).num_elements() == 0;
  if (IsPlacedOnGpu() && !is_empty) {
    return c.SetOutput(0, MoveBlocksOnGpu(input, to_batch, block, margins, c.output_shape(0)));
  }
  Tensor& output = pads ? c.AllocateZeros(0) : c.Allocate(0);
  if (is_empty) return;

  const Shape& space = to_batch ? input.shape() : output.shape();
  const Shape& batch = to_batch ? output.shape() : input.shape();
  const Dims batch_strides = StridesOf(batch);
  const size_t width = input.element_size();
  for (int64_t place = 0; place < batch.dim(0) / space.dim(0); ++place) {
    const Phase phase = FindPhase(place, block, margins, space, batch_strides);
    if (phase.dims.empty()) continue;
    const size_t in_space = static_cast<size_t>(phase.space_first) * width;
    const size_t in_batch = static_cast<size_t>(phase.batch_first) * width;
    if (to_batch) {
      StridedCopy(width, phase.dims, input.data() + in_space, phase.space_strides,
                  output.mutable_data() + in_batch, batch_strides);
    } else {
      StridedCopy(width, phase.dims, input.data() + in_batch, batch_strides,
                  output.mutable_data() + in_space, phase.space_strides);
    }
  }
}

void SpaceBatchGradient(GradientContext& c) {
  Values inputs = c.inputs();
  inputs[0] = c.upstream();
  const std::string inverse =
      StrCat(MovesToBatch(c) ? "BatchToSpace" : "SpaceToBatch", c.num_inputs() == 3 ? "ND" : "");
  c.Set(0, Emit(inverse, inputs, c.attrs().Pick({"block_size"})));
}

}  // namespace

void RegisterSpaceBatchOps(OpRegistry& registry) {
  for (const char* name : {"SpaceToBatch", "SpaceToBatchND", "BatchToSpace", "BatchToSpaceND"}) {
    registry.Add(name)
        .SetShape(SpaceBatchShape)
        .SetKernel(SpaceBatchKernel)
        .SetGradient(SpaceBatchGradient)
        .SetGpu(GpuCopies(0b110));
  }
}

}  // namespace tensorloom
