// The convolutions into which optimize_for_inference folds a mirror pad, and a resize before it.
#include "framework/kernel_context.h"
#include "gpu/convolution.h"
#include "gpu/moves.h"
#include "gpu/placed.h"
#include "ops/array/gather.h"
#include "ops/image/resampling.h"
#include "ops/image/resize_gpu.h"
#include "ops/linalg/matmul_gpu.h"
#include "ops/nn/convolution_geometry.h"
#include "ops/nn/convolution_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

bool Resizes(const OpContext& c) { return c.num_inputs() == 4; }

// 1 if the mirror leaves out the edge itself.
int64_t SkippedEdge(const OpContext& c) { return c.attrs().GetString("mode") == "REFLECT" ? 1 : 0; }

void PaddedConvolutionShape(ShapeContext& c) {
  Shape images = c.InputWithRank(0, 4);
  if (Resizes(c)) images = ResizedShape(c, images, 1);
  const int last = c.num_inputs() - 1;
  MergeShapes(c.input(last - 1), {4, 2}, "The shape of paddings and [4,2]");
  const std::optional<Dims> pads = c.IntValues(last - 1);
  for (int axis = 0; axis < 4; ++axis) {
    const bool is_spatial = axis == 1 || axis == 2;
    const int64_t size = images.dim(axis);
    for (int side = 0; pads && side < 2; ++side) {
      const int64_t pad = (*pads)[2 * axis + side];
      const bool fits = size == kUnknownDim || pad <= size - SkippedEdge(c);
      TL_REQUIRE(pad == 0 || (is_spatial && pad > 0 && fits), "Dimension ", axis, " of size ", size,
                 " cannot be mirrored by ", pad);
      images = images.WithDim(axis, AddDims(images.dim(axis), pad));
    }
    if (!pads && is_spatial) images = images.WithDim(axis, kUnknownDim);
  }
  c.SetOutput(0, c.State<ConvolutionGeometry>().ResultShape(FilterKind::kGrouped, images,
                                                            c.InputWithRank(last, 4)));
}

Tensor Mirror(const Tensor& images, int axis, int64_t before, int64_t after, int64_t skipped) {
  const int64_t size = images.dim(axis);
  Tensor result(images.dtype(), images.shape().WithDim(axis, before + size + after));
  if (result.empty()) return result;
  Dims indices;
  for (int64_t i = -before; i < size + after; ++i) {
    indices.push_back(i < 0 ? skipped - 1 - i : (i < size ? i : 2 * size - 1 - skipped - i));
  }
  GatherInto(images, Tensor::IntVector(DType::kInt64, indices), axis, 0, result);
  return result;
}

// Only the result is rounded to float16.
Tensor PadAndConvolveOnGpu(const KernelContext& c, const Tensor& images, const Dims& pads) {
  Dims dims = images.shape().dims();
  for (const int axis : {1, 2}) dims[axis] += pads[2 * axis] + pads[2 * axis + 1];
  Tensor padded = Tensor::OnDevice(images.dtype(), Shape(std::move(dims)));
  gpu::Extend(SkippedEdge(c) == 1 ? gpu::Border::kReflect : gpu::Border::kSymmetric, images, pads,
              padded);
  const Tensor& filter = c.inputs().back();
  const Shape& shape = c.output_shape(0);
  const gpu::Convolution convolution = ConvolutionForGpu(
      c.State<ConvolutionGeometry>(), FilterKind::kGrouped, padded.shape(), filter.shape(), shape);
  return gpu::ApplyApart({}, convolution.Forward(padded, filter, shape), c.output_type(0));
}

void PaddedConvolutionKernel(KernelContext& c) {
  Tensor images = c.input(0);
  if (Resizes(c)) {
    const Dims size = c.input(1).ToInts();
    const ResizeOptions options = {ResizeMethod::kBilinear,
                                   c.attrs().GetBool("resize_align_corners")};
    const Shape resized = {images.dim(0), size[0], size[1], images.dim(3)};
    images = IsPlacedOnGpu() ? ResizeOnGpu(options, images, resized)
                             : Cast(Resize(options, images, resized), images.dtype());
  }
  const int last = c.num_inputs() - 1;
  const Dims pads = c.input(last - 1).ToInts();
  if (IsPlacedOnGpu()) return c.SetOutput(0, PadAndConvolveOnGpu(c, images, pads));
  for (const int axis : {1, 2}) {
    images = Mirror(images, axis, pads[2 * axis], pads[2 * axis + 1], SkippedEdge(c));
  }
  c.SetOutput(0, c.State<ConvolutionGeometry>().Convolve(FilterKind::kGrouped, images,
                                                         c.input(last), c.output_shape(0)));
}

}  // namespace

void RegisterPaddedConvolutionOps(OpRegistry& registry) {
  const auto add = [&](const char* name, uint32_t host_inputs) {
    registry.Add(name)
        .SetShape(PaddedConvolutionShape)
        .SetKernel(PaddedConvolutionKernel, Widen::kHalves)
        .SetGpu(GpuMultiplies(nullptr, host_inputs));
  };
  add("FusedPadConv2D", 0b10);
  add("FusedResizeAndPadConv2D", 0b110);
}

}  // namespace tensorloom
