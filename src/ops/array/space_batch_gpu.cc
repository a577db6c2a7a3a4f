// One copy reorders the space with its margins, and another adds or drops those. The CPU's copy for
// each place in a block would be hundreds of dispatches.
#include "ops/array/space_batch_gpu.h"

#include "gpu/moves.h"
#include "gpu/placed.h"
#include "ops/array/strided_read.h"

namespace tensorloom {

Tensor MoveBlocksOnGpu(const Tensor& input, bool to_batch, const Dims& block, const Dims& margins,
                       const Shape& shape) {
  const Shape& space = to_batch ? input.shape() : shape;
  const Shape& batch = to_batch ? shape : input.shape();
  Dims paddings(2 * space.dims().size(), 0);
  std::ranges::copy(margins, paddings.begin() + 2);
  Dims sizes = space.dims();
  for (size_t i = 0; i < block.size(); ++i) sizes[i + 1] = batch.dims()[i + 1] * block[i];
  const Shape padded_shape(sizes);
  const Dims padded_strides = StridesOf(padded_shape);

  // The batch's elements in order: places in a block, images, blocks, and the other axes.
  Dims dims = block;
  dims.append(batch.WithDim(0, space.dim(0)).dims());
  Dims strides(std::span(padded_strides).subspan(1, block.size()));
  strides.append(padded_strides);
  int64_t corner = 0;
  for (size_t i = 0; i < block.size(); ++i) {
    strides[block.size() + 1 + i] *= block[i];
    corner += margins[2 * i] * padded_strides[i + 1];
  }
  if (to_batch && padded_shape == space) return ReadStrided(input, 0, dims, strides, shape);
  Tensor padded = Tensor::OnDevice(input.dtype(), padded_shape);
  if (to_batch) {
    gpu::Extend(gpu::Border::kFill, input, paddings, padded);
    return ReadStrided(padded, 0, dims, strides, shape);
  }
  CopyElements(dims, input, {0, StridesOf(Shape(dims))}, padded, {0, strides});
  return ReadStrided(padded, corner, shape.dims(), padded_strides, shape);
}

}  // namespace tensorloom
