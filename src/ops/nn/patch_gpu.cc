#include "ops/nn/patch_gpu.h"

#include "gpu/commands.h"
#include "gpu/moves.h"
#include "ops/array/strided_read.h"

namespace tensorloom {

// Once the images are padded, their patches are a strided view of them.
Tensor PatchesOnGpu(const Tensor& images, const Window& window, const Shape& shape) {
  const WindowAxis& y = window.axes[1];
  const WindowAxis& x = window.axes[2];
  const auto padded_size = [](const WindowAxis& axis) {
    const int reach = (axis.output - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    return std::max(reach, axis.pad_before + axis.input);
  };
  const Shape padded_shape{images.dim(0), padded_size(y), padded_size(x), images.dim(3)};
  Tensor padded = images;
  if (padded_shape != images.shape()) {
    padded = Tensor::OnDevice(images.dtype(), padded_shape);
    gpu::Extend(gpu::Border::kFill, images, {0, 0, y.pad_before, 0, x.pad_before, 0, 0, 0}, padded);
  }
  const Dims dense = StridesOf(padded_shape);
  return ReadStrided(padded, 0, {images.dim(0), y.output, x.output, y.taps, x.taps, images.dim(3)},
                     {dense[0], dense[1] * y.stride, dense[2] * x.stride, dense[1] * y.dilation,
                      dense[2] * x.dilation, 1},
                     shape);
}

void DilateOnGpu(const Tensor& images, const Tensor& filter, const Window& window, Tensor& result) {
  const auto& [planes, y, x] = window.axes;
  const gpu::PooledAxis axes[] = {{0, y.input, y.output, y.taps, y.stride, y.pad_before},
                                  {0, x.input, x.output, x.taps, x.stride, x.pad_before}};
  const Tensor* const sources[] = {&images, &filter};
  const gpu::Pooling pooling{.rule = "Max",
                             .width = 1,
                             .axes = axes,
                             .channels = images.dim(3),
                             .sources = sources,
                             .result = result};
  gpu::Run(gpu::DilateCommand{.pooling = pooling, .dilations = {y.dilation, x.dilation}},
           static_cast<int64_t>(result.size()));
}

}  // namespace tensorloom
