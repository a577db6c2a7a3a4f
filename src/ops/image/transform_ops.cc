// Projective transforms, with which Keras rotates, zooms and shifts images.
#include <algorithm>
#include <cmath>
#include <vector>

#include "framework/kernel_context.h"
#include "ops/image/resampling.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

enum class FillMode : uint8_t { kConstant, kNearest, kReflect, kWrap };

struct Sampling {
  explicit Sampling(const Attrs& attrs) {
    const std::string& interpolation = attrs.GetString("interpolation");
    is_nearest = interpolation == "NEAREST";
    TL_REQUIRE(is_nearest || interpolation == "BILINEAR",
               "interpolation must be NEAREST or BILINEAR, but is ", interpolation);
    constexpr std::string_view kNames[] = {"CONSTANT", "NEAREST", "REFLECT", "WRAP"};
    const std::string& name = attrs.GetString("fill_mode");
    const auto* found = std::ranges::find(kNames, name);
    TL_REQUIRE(found != std::end(kNames),
               "fill_mode must be CONSTANT, NEAREST, REFLECT or WRAP, but is ", name);
    fill_mode = static_cast<FillMode>(found - kNames);
  }

  // Brings a coordinate into the image, unless what lies outside is a constant.
  float Place(float at, float size) const {
    if (fill_mode == FillMode::kConstant) return at;
    if (fill_mode == FillMode::kReflect && (at < 0 || at > size - 1)) {
      const float period = 2 * size;
      at -= period * std::trunc(at / period);
      if (at < 0) at = at < -size ? at + period : -at - 1;
      if (at >= size) at = period - at - 1;
    } else if (fill_mode == FillMode::kWrap && size > 1 && (at < 0 || at > size - 1)) {
      at -= size * (std::trunc(at / (size - 1)) - (at < 0 ? 1.0F : 0.0F));
    }
    return std::clamp(at, 0.0F, size - 1);
  }

  bool is_nearest;
  FillMode fill_mode;
};

void TransformShape(ShapeContext& c) {
  c.State<Sampling>();
  const Shape images = c.InputWithRank(0, 4);
  const Shape transforms = c.InputWithRank(1, 2);
  TL_REQUIRE(transforms.IsCompatibleWith({1, 8}) || transforms.IsCompatibleWith({images.dim(0), 8}),
             "transforms must have 8 values for all images or for each, but has shape ",
             transforms);
  if (c.num_inputs() > 3) c.RequireScalar(3);
  c.SetOutput(0, ResizedShape(c, images, 2));
}

// A transform maps a pixel of the output to a place in the input.
template <class T>
void Transform(const KernelContext& c, const Tensor& images, T fill, Tensor& output) {
  const auto& sampling = c.State<Sampling>();
  const auto size = [](const Tensor& tensor, int axis) {
    return static_cast<size_t>(tensor.dim(axis));
  };
  const size_t height = size(images, 1), width = size(images, 2), channels = size(images, 3);
  const size_t batch = size(images, 0), rows = size(output, 1), columns = size(output, 2);
  const std::vector<T> outside(channels, fill);
  T* to = output.mutable_data<T>();
  for (size_t image = 0; image < batch; ++image) {
    const float* t = c.input(1).data<float>() + 8 * image % c.input(1).size();
    const auto pixel = [&](double y, double x) {
      if (!(y >= 0 && y < height && x >= 0 && x < width)) return outside.data();
      const size_t row = image * height + static_cast<size_t>(y);
      return images.data<T>() + (row * width + static_cast<size_t>(x)) * channels;
    };
    for (size_t i = 0; i < rows * columns; ++i, to += channels) {
      const size_t row_index = i / columns;
      const auto row = static_cast<float>(row_index), column = static_cast<float>(i % columns);
      const float divisor = t[6] * column + t[7] * row + 1;
      const float x = sampling.Place((t[0] * column + t[1] * row + t[2]) / divisor, width);
      const float y = sampling.Place((t[3] * column + t[4] * row + t[5]) / divisor, height);
      if (divisor == 0 || sampling.is_nearest) {
        std::copy_n(divisor == 0 ? outside.data() : pixel(std::round(y), std::round(x)), channels,
                    to);
        continue;
      }
      const float top = std::floor(y), left = std::floor(x);
      const auto blend_row = [&](float at, size_t channel) {
        return (left + 1 - x) * static_cast<float>(pixel(at, left)[channel]) +
               (x - left) * static_cast<float>(pixel(at, left + 1)[channel]);
      };
      for (size_t j = 0; j < channels; ++j) {
        to[j] = (top + 1 - y) * blend_row(top, j) + (y - top) * blend_row(top + 1, j);
      }
    }
  }
}

void TransformKernel(KernelContext& c) {
  const DType dtype = c.output_type(0);
  const DType computed = dtype == DType::kFloat32 ? dtype : DType::kFloat64;
  const Tensor fill = Cast(c.num_inputs() > 3 ? c.input(3) : Tensor::Scalar(0.0F), dtype);
  Tensor output(computed, c.output_shape(0));
  if (!output.empty()) {
    Dispatch(kFloats, computed, [&]<class T>() {
      Transform(c, Cast(c.input(0), computed), *Cast(fill, computed).data<T>(), output);
    });
  }
  c.SetOutput(0, Cast(output, dtype));
}

}  // namespace

void RegisterTransformOps(OpRegistry& registry) {
  for (const char* name : {"ImageProjectiveTransformV2", "ImageProjectiveTransformV3"}) {
    registry.Add(name).SetShape(TransformShape).SetKernel(TransformKernel, Widen::kHalves);
  }
}

}  // namespace tensorloom
