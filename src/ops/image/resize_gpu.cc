#include "ops/image/resize_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/commands.h"
#include "gpu/elements.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

int WidthFor(const Tensor& images) {
  const size_t alignment = gpu::FirstElement(images) | static_cast<size_t>(images.dim(3));
  return alignment % 4 == 0 ? 4 : 1;
}

// The same pixels, as the widest unsigned channels that they can be cut into.
Tensor WithChannelsOf(size_t bytes, const Tensor& images) {
  const DType dtype = bytes == 4 ? DType::kUInt32 : bytes == 2 ? DType::kUInt16 : DType::kUInt8;
  const auto channels = static_cast<int64_t>(images.dim(3) * images.element_size() / bytes);
  return images.Reinterpreted(dtype, images.shape().WithDim(3, channels));
}

void Resample(const ResizeOptions& options, bool is_back, const Tensor& source, Tensor& result) {
  constexpr const char* kMethods[] = {"Nearest", "Bilinear", "Bicubic", "Area"};
  const auto along = [&](int axis) -> gpu::ResizedAxis {
    const int64_t input = (is_back ? result : source).dim(axis);
    const int64_t output = (is_back ? source : result).dim(axis);
    return {.input = input, .output = output, .scale = ResizeScale(options, input, output)};
  };
  const gpu::ResizedAxis axes[] = {along(1), along(2)};
  const int width = WidthFor(source);
  const gpu::Resizing resizing{.method = kMethods[static_cast<int>(options.method)],
                               .aligns_corners = options.align_corners,
                               .has_half_pixels = options.half_pixel_centers,
                               .width = width,
                               .axes = axes,
                               .channels = source.dim(3),
                               .source = source,
                               .result = result};
  (is_back ? gpu::Command(gpu::ResizeBackCommand{.resizing = resizing})
           : gpu::Command(gpu::ResizeCommand{.resizing = resizing}))
      .Run(static_cast<int64_t>(result.size()) / width);
}

void ResizeKernel(KernelContext& c) {
  const Tensor& images = c.input(0);
  const Shape& shape = c.output_shape(0);
  if (images.shape() == shape && images.dtype() == c.output_type(0)) return ForwardKernel(c);
  const ResizeOptions options = ResizeOptionsOf(c);
  if (options.method != ResizeMethod::kNearest) {
    return c.SetOutput(0, ResizeOnGpu(options, images, shape));
  }
  Tensor& result = c.Allocate(0);
  if (result.empty()) return;
  const size_t pixel_bytes = static_cast<size_t>(images.dim(3)) * images.element_size();
  const size_t bytes = UnitFor(images.byte_offset() | pixel_bytes, 4);
  Tensor view = WithChannelsOf(bytes, result);
  Resample(options, false, WithChannelsOf(bytes, images), view);
}

void ResizeGradKernel(KernelContext& c) {
  if (c.input(0).empty()) {
    c.AllocateZeros(0);
    return;
  }
  Resample(ResizeOptionsOf(c), true, c.input(0), c.Allocate(0));
}

bool CanResize(const BoundOp& bound) {
  return bound.op().name() == "ResizeNearestNeighbor" || HasPlainPixels(bound);
}

bool CanResizeBack(const BoundOp& bound) { return IsGpuFloat(bound.output_types()[0]); }

}  // namespace

bool HasPlainPixels(const BoundOp& bound) {
  const DType dtype = bound.input_types()[0];
  return TakesGpuFloats(bound) || dtype == DType::kInt32 || IsSmallInteger(dtype);
}

Tensor ResizeOnGpu(const ResizeOptions& options, const Tensor& images, const Shape& shape) {
  Tensor result = Tensor::OnDevice(DType::kFloat32, shape);
  // The nearest neighbour is the pixel itself, even beside one that is not finite.
  const bool keeps_size = images.shape() == shape;
  Resample(keeps_size ? ResizeOptions{ResizeMethod::kNearest} : options, false, images, result);
  return result;
}

Tensor ScaleAndTranslateOnGpu(const Filter& filter, const Tensor& images, const Shape& shape,
                              const float* scale, const float* translation) {
  if (shape.num_elements() == 0) return Tensor::OnDevice(DType::kFloat32, shape);
  Tensor source = images;
  for (const int axis : {1, 2}) {
    Tensor result =
        Tensor::OnDevice(DType::kFloat32, source.shape().WithDim(axis, shape.dim(axis)));
    const float step = 1 / scale[axis - 1];
    const float spread = filter.antialias ? std::max(step, 1.0F) : 1;
    const int width = WidthFor(source);
    gpu::Run(gpu::FilterAxisCommand{.curve = filter.kernel.name,
                                    .width = width,
                                    .input = source.dim(axis),
                                    .output = shape.dim(axis),
                                    .inner = source.shape().Slice(axis + 1).num_elements(),
                                    .step = step,
                                    .shift = step * translation[axis - 1],
                                    .reach = filter.kernel.radius * spread,
                                    .inverse_spread = 1 / spread,
                                    .source = source,
                                    .result = result},
             static_cast<int64_t>(result.size()) / width);
    source = std::move(result);
  }
  return source;
}

void CropOnGpu(KernelContext& c) {
  const Tensor& images = c.input(0);
  Tensor& crops = c.Allocate(0);
  const int width = WidthFor(images);
  gpu::Run(gpu::CropCommand{.is_nearest = c.attrs().GetString("method") == "nearest",
                            .width = width,
                            .image_sizes = {images.dim(1), images.dim(2)},
                            .crop_sizes = {crops.dim(1), crops.dim(2)},
                            .channels = images.dim(3),
                            .outside = c.attrs().GetFloat("extrapolation_value"),
                            .source = images,
                            .boxes = c.input(1),
                            .box_indices = c.input(2),
                            .result = crops},
           static_cast<int64_t>(crops.size()) / width);
}

constexpr GpuKernel kGpuResize = {GpuKernel::Kind::kComputes, 0b10, ResizeKernel, CanResize};
constexpr GpuKernel kGpuResizeGrad = {GpuKernel::Kind::kComputes, 0, ResizeGradKernel,
                                      CanResizeBack};

}  // namespace tensorloom
