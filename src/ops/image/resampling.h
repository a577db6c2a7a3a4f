// Resizing a batch of images as TensorFlow does: which input pixels each output pixel reads along
// an axis, and the loops that apply that.
#pragma once

#include "framework/shape_context.h"
#include "ops/image/sampling_kernels.h"

namespace tensorloom {

enum class ResizeMethod : uint8_t { kNearest, kBilinear, kBicubic, kArea };

struct ResizeOptions {
  ResizeMethod method;
  bool align_corners = false;
  bool half_pixel_centers = false;
};

// For a resizing op or its gradient op.
ResizeMethod ResizeMethodOf(std::string_view op);
ResizeOptions ResizeOptionsOf(const OpContext& c);

// The distance in the input between neighbours in the output, along an axis of these sizes.
float ResizeScale(const ResizeOptions& options, int64_t input, int64_t output);

// The shape of `images`, of rank 4, with the height and width that input `size_input` holds.
Shape ResizedShape(const ShapeContext& c, const Shape& images, int size_input);

// The result has `shape`. It is float32, but the nearest neighbours keep their dtype.
Tensor Resize(const ResizeOptions& options, const Tensor& images, const Shape& shape);

struct Filter {
  SamplingKernel kernel;
  // Whether the kernel widens when the image shrinks.
  bool antialias;
};

// `scale` and `translation` are for the height and then the width. The result is float32.
Tensor ScaleAndTranslate(const Filter& filter, const Tensor& images, const Shape& shape,
                         const float* scale, const float* translation);

// The gradient of Resize, which is added to `images`. That is float32 or float64, and `upstream`
// has its dtype or is float32.
void ResizeBack(const ResizeOptions& options, const Tensor& upstream, Tensor& images);

}  // namespace tensorloom
