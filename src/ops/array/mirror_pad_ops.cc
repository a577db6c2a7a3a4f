// Padding a tensor with its own mirror image, and folding such a border back in.
#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "base/edition.h"
#include "compute/strided_copy.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/moves.h"
#include "gpu/placed.h"
#include "ops/array/known_ints.h"
#include "ops/array/scatter.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

// How many elements at the edge the mirror image leaves out.
int64_t SkippedAtEdge(const OpContext& c) {
  return c.attrs().GetString("mode") == "REFLECT" ? 1 : 0;
}

gpu::Border BorderOf(const OpContext& c) {
  return SkippedAtEdge(c) == 1 ? gpu::Border::kReflect : gpu::Border::kSymmetric;
}

void MirrorShape(ShapeContext& c) {
  const Shape input = PaddedInputShape(c);
  if (!input.has_rank()) return;
  const bool pads = c.op_name() == "MirrorPad";
  const KnownInts paddings(c, 1);
  Dims dims = input.dims();
  for (size_t i = 0; i < dims.size(); ++i) {
    const std::optional<int64_t> before = paddings[2 * i];
    const std::optional<int64_t> after = paddings[2 * i + 1];
    if (!before || !after || dims[i] == kUnknownDim) {
      dims[i] = kUnknownDim;
      continue;
    }
    const int64_t border = CheckedAdd(*before, *after);
    const int64_t inner = pads ? dims[i] : dims[i] - border;
    TL_REQUIRE(std::max(*before, *after) <= inner - SkippedAtEdge(c), "paddings[", i, "] = [",
               *before, ",", *after, "] is too much to mirror ", inner, " elements in mode ",
               c.attrs().GetString("mode"));
    dims[i] = pads ? CheckedAdd(inner, border) : inner;
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

// Copies the input to the middle, then widens that block by one axis at a time.
void MirrorPadKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  if (c.output_shape(0) == input.shape()) return ForwardKernel(c);
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;
  const Dims paddings = c.input(1).ToInts();
  if (IsPlacedOnGpu()) return gpu::Extend(BorderOf(c), input, paddings, output);
  const Dims strides = StridesOf(output.shape());
  const size_t width = output.element_size();
  const int64_t skipped = SkippedAtEdge(c);
  std::byte* corner = output.mutable_data();
  for (size_t axis = 0; axis < strides.size(); ++axis)
    corner += paddings[2 * axis] * strides[axis] * width;
  Dims block = input.shape().dims();
  StridedCopy(width, block, input.data(), StridesOf(input.shape()), corner, strides);

  for (size_t axis = strides.size(); axis-- > 0;) {
    const int64_t size = block[axis];
    const int64_t before = paddings[2 * axis];
    const int64_t step = strides[axis] * static_cast<int64_t>(width);
    Dims backwards = strides;
    backwards[axis] = -strides[axis];
    const auto mirror = [&](int64_t count, int64_t from, int64_t to) {
      block[axis] = count;
      if (count > 0)
        StridedCopy(width, block, corner + from * step, backwards, corner + to * step, strides);
    };
    mirror(before, before - 1 + skipped, -before);
    mirror(paddings[2 * axis + 1], size - 1 - skipped, size);
    corner -= before * step;
    block[axis] = output.shape().dims()[axis];
  }
}

// Adds the two borders along one axis onto the elements that they mirror.
Tensor FoldBorders(const Tensor& padded, int axis, int64_t before, int64_t size, int64_t skipped) {
  Tensor folded = Tensor::Zeros(padded.dtype(), padded.shape().WithDim(axis, size));
  const int64_t outer = padded.shape().Slice(0, axis).num_elements();
  const int64_t end = padded.dim(axis) - before;
  std::vector<uint32_t> rows;
  for (int64_t block = 0; block < outer; ++block) {
    for (int64_t at = -before; at < end; ++at) {
      int64_t source = at;
      if (at < 0) source = skipped - 1 - at;
      if (at >= size) source = 2 * size - 1 - skipped - at;
      rows.push_back(static_cast<uint32_t>(block * size + source));
    }
  }
  ScatterRows(ScatterMode::kAdd, rows, padded, folded);
  return folded;
}

void MirrorPadGradKernel(KernelContext& c) {
  const Shape& shape = c.output_shape(0);
  Tensor result = c.input(0);
  if (result.empty()) return ReshapeKernel(c);
  const Dims paddings = c.input(1).ToInts();
  if (IsPlacedOnGpu()) return gpu::FoldBorders(BorderOf(c), result, paddings, c.Allocate(0));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (result.dim(axis) == shape.dim(axis)) continue;
    result = FoldBorders(result, axis, paddings[2 * static_cast<size_t>(axis)], shape.dim(axis),
                         SkippedAtEdge(c));
  }
  c.SetOutput(0, std::move(result));
}

void MirrorGradient(GradientContext& c) {
  c.Set(0, Emit(c.op_name() == "MirrorPad" ? "MirrorPadGrad" : "MirrorPad",
                {c.upstream(), c.input(1)}, c.attrs().Pick({"mode"})));
}

}  // namespace

void RegisterMirrorPadOps(OpRegistry& registry) {
  registry.Add("MirrorPad")
      .SetShape(MirrorShape)
      .SetKernel(MirrorPadKernel)
      .SetGradient(MirrorGradient)
      .SetGpu(GpuCopies(0b10));
  if (kLite) return;
  registry.Add("MirrorPadGrad")
      .SetShape(MirrorShape)
      .SetKernel(MirrorPadGradKernel)
      .SetGradient(MirrorGradient)
      .SetGpu({GpuKernel::Kind::kComputes, 0b10, nullptr, GivesFloat32});
}

}  // namespace tensorloom
