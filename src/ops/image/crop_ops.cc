// Crops boxes out of images at one size, and computes the gradients of that.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "autodiff/gradient.h"
#include "base/checked_math.h"
#include "base/edition.h"
#include "framework/kernel_context.h"
#include "ops/image/resampling.h"
#include "ops/image/resize_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

// The number of boxes in input `index`, which the indices of their images follow.
int64_t CountBoxes(ShapeContext& c, int index) {
  const Shape boxes = c.InputWithRank(index, 2);
  MergeDims(boxes.dim(1), 4, "The coordinates of a box and 4");
  return MergeDims(boxes.dim(0), c.InputWithRank(index + 1, 1).dim(0),
                   "The numbers of boxes and of box indices");
}

void CropShape(ShapeContext& c) {
  c.SetOutput(0, ResizedShape(c, c.InputWithRank(0, 4), 3).WithDim(0, CountBoxes(c, 1)));
}

// Returns the number of boxes.
int64_t CheckCropGradient(ShapeContext& c, const Shape& images, int boxes_input) {
  const Shape crops = c.InputWithRank(0, 4);
  TL_REQUIRE(images.dim(1) != 0 && images.dim(2) != 0, "The images ", images, " have no pixels");
  MergeDims(crops.dim(3), images.dim(3), "The channels of grads and of the images");
  return MergeDims(crops.dim(0), CountBoxes(c, boxes_input), "The numbers of crops and of boxes");
}

void CropGradImageShape(ShapeContext& c) {
  const Shape images = c.ShapeValue(3).WithRank(4, "The shape in image_size");
  CheckCropGradient(c, images, 1);
  c.SetOutput(0, images);
}

void CropGradBoxesShape(ShapeContext& c) {
  c.SetOutput(0, {CheckCropGradient(c, c.InputWithRank(1, 4), 2), 4});
}

// Where a pixel of a crop lies in its image, along one axis.
struct Place {
  Place(float from, float to, size_t position, size_t crop_size, size_t size, bool is_nearest)
      : last(static_cast<float>(size - 1)) {
    float at = static_cast<float>(0.5 * (from + to) * last);
    if (crop_size > 1) {
      const auto steps = static_cast<float>(crop_size - 1);
      at = from * last + static_cast<float>(position) * ((to - from) * last / steps);
      along = static_cast<float>(position) / steps;
    }
    is_inside = at >= 0 && at <= last;
    if (!is_inside) return;
    if (is_nearest) at = std::round(at);
    low = std::min(static_cast<size_t>(at), size - 1);
    high = std::min(static_cast<size_t>(std::ceil(at)), size - 1);
    fraction = at - std::floor(at);
  }

  float last;
  // How far it is from the box's first edge to its second.
  float along = 0.5F;
  bool is_inside;
  size_t low = 0;
  size_t high = 0;
  float fraction = 0;
};

struct Sample {
  size_t box;
  // Offsets in elements: of the pixel in the crops, and of the four around it in the images.
  size_t crop;
  size_t top_left, top_right, bottom_left, bottom_right;
  const Place& y;
  const Place& x;
};

// Returns the image of each box.
Dims CheckBoxes(const KernelContext& c, int boxes_input, const Shape& images) {
  Dims sources = c.input(boxes_input + 1).ToInts();
  const float* edges = c.input(boxes_input).data<float>();
  for (size_t box = 0; box < sources.size(); ++box, edges += 4) {
    TL_REQUIRE(InRange(sources[box], images.dim(0)), "box_ind[", box, "] = ", sources[box],
               " is not in [0, ", images.dim(0), ")");
    for (int i = 0; i < 4; ++i) TL_REQUIRE(std::isfinite(edges[i]), "Box ", box, " is not finite");
  }
  return sources;
}

// Visits the pixels of the crops that lie inside their images.
void ForEachSample(const KernelContext& c, int boxes_input, const Shape& images, const Shape& crops,
                   const std::function<void(const Sample&)>& visit) {
  const Dims sources = CheckBoxes(c, boxes_input, images);
  const float* edges = c.input(boxes_input).data<float>();
  const bool is_nearest = c.attrs().GetString("method") == "nearest";
  const auto size = [](const Shape& shape, int axis) {
    return static_cast<size_t>(shape.dim(axis));
  };
  const size_t height = size(images, 1), width = size(images, 2), channels = size(images, 3);
  const size_t rows = size(crops, 1), columns = size(crops, 2);
  size_t crop = 0;
  std::vector<Place> across;
  for (size_t box = 0; box < sources.size() && crops.num_elements() > 0; ++box, edges += 4) {
    across.clear();
    for (size_t column = 0; column < columns; ++column) {
      across.emplace_back(edges[1], edges[3], column, columns, width, is_nearest);
    }
    const auto offset = [&](size_t y, size_t x) {
      return ((static_cast<size_t>(sources[box]) * height + y) * width + x) * channels;
    };
    for (size_t row = 0; row < rows; ++row) {
      const Place y(edges[0], edges[2], row, rows, height, is_nearest);
      for (size_t column = 0; column < columns; ++column, crop += channels) {
        const Place& x = across[column];
        if (!y.is_inside || !x.is_inside) continue;
        visit({box, crop, offset(y.low, x.low), offset(y.low, x.high), offset(y.high, x.low),
               offset(y.high, x.high), y, x});
      }
    }
  }
}

float Interpolate(float low, float high, float fraction) { return low + (high - low) * fraction; }

void CropKernel(KernelContext& c) {
  const Tensor images = Cast(c.input(0), DType::kFloat32);
  Tensor& crops = c.Allocate(0);
  std::ranges::fill(crops.mutable_values<float>(), c.attrs().GetFloat("extrapolation_value"));
  const auto channels = static_cast<size_t>(images.dim(3));
  const float* from = images.data<float>();
  ForEachSample(c, 1, images.shape(), crops.shape(), [&](const Sample& s) {
    float* to = crops.mutable_data<float>() + s.crop;
    if (s.top_left == s.bottom_right) {
      std::copy_n(from + s.top_left, channels, to);
      return;
    }
    const float across = s.x.fraction, down = s.y.fraction;
    for (size_t i = 0; i < channels; ++i) {
      to[i] =
          Interpolate(Interpolate(from[s.top_left + i], from[s.top_right + i], across),
                      Interpolate(from[s.bottom_left + i], from[s.bottom_right + i], across), down);
    }
  });
}

// The boxes are checked on the CPU, where suppression has most often just chosen them.
void CropGpuKernel(KernelContext& c) {
  CheckBoxes(c, 1, c.input(0).shape());
  CropOnGpu(c);
}

void CropGradImageKernel(KernelContext& c) {
  Tensor images = Tensor::Zeros(DType::kFloat32, c.output_shape(0));
  const auto channels = static_cast<size_t>(images.dim(3));
  float* to = images.mutable_data<float>();
  ForEachSample(c, 1, images.shape(), c.input(0).shape(), [&](const Sample& s) {
    const float* upstream = c.input(0).data<float>() + s.crop;
    for (size_t i = 0; i < channels; ++i) {
      const float top = upstream[i] * (1 - s.y.fraction);
      const float bottom = upstream[i] * s.y.fraction;
      to[s.top_left + i] += top * (1 - s.x.fraction);
      to[s.top_right + i] += top * s.x.fraction;
      to[s.bottom_left + i] += bottom * (1 - s.x.fraction);
      to[s.bottom_right + i] += bottom * s.x.fraction;
    }
  });
  c.SetOutput(0, Cast(images, c.output_type(0)));
}

void CropGradBoxesKernel(KernelContext& c) {
  const Tensor images = Cast(c.input(1), DType::kFloat32);
  const auto channels = static_cast<size_t>(images.dim(3));
  float* boxes = c.AllocateZeros(0).mutable_data<float>();
  ForEachSample(c, 2, images.shape(), c.input(0).shape(), [&](const Sample& s) {
    float down = 0, across = 0;
    for (size_t i = 0; i < channels; ++i) {
      const float* at = images.data<float>() + i;
      const float upstream = c.input(0).data<float>()[s.crop + i];
      down += upstream * Interpolate(at[s.bottom_left] - at[s.top_left],
                                     at[s.bottom_right] - at[s.top_right], s.x.fraction);
      across += upstream * Interpolate(at[s.top_right] - at[s.top_left],
                                       at[s.bottom_right] - at[s.bottom_left], s.y.fraction);
    }
    float* edges = boxes + 4 * s.box;
    edges[0] += down * s.y.last * (1 - s.y.along);
    edges[1] += across * s.x.last * (1 - s.x.along);
    edges[2] += down * s.y.last * s.y.along;
    edges[3] += across * s.x.last * s.x.along;
  });
}

// As in TensorFlow, the boxes' gradient is the bilinear one whatever the method.
void CropGradient(GradientContext& c) {
  const Value& images = c.input(0);
  if (c.needs(0) && IsFloat(images.dtype())) {
    c.Set(0, Emit("CropAndResizeGradImage", {c.upstream(), c.input(1), c.input(2), ShapeOf(images)},
                  c.attrs().Pick({"T", "method"})));
  }
  if (c.needs(1)) {
    c.Set(1, Emit("CropAndResizeGradBoxes", {c.upstream(), images, c.input(1), c.input(2)}));
  }
}

}  // namespace

void RegisterCropOps(OpRegistry& registry) {
  registry.Add("CropAndResize")
      .SetShape(CropShape)
      .SetKernel(CropKernel)
      .SetGradient(CropGradient)
      .SetGpu({GpuKernel::Kind::kComputes, 0b1110, CropGpuKernel, HasPlainPixels});
  if (kLite) return;
  registry.Add("CropAndResizeGradImage")
      .SetShape(CropGradImageShape)
      .SetKernel(CropGradImageKernel);
  registry.Add("CropAndResizeGradBoxes")
      .SetShape(CropGradBoxesShape)
      .SetKernel(CropGradBoxesKernel);
}

}  // namespace tensorloom
