// Converts between RGB and HSV, and adjusts hue, saturation and contrast.
#include <algorithm>
#include <array>
#include <cmath>

#include "compute/reduce.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/tensor_math.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

using Color = std::array<double, 3>;

// Hue is a fraction of a turn.
Color ToHsv(const Color& rgb) {
  const auto [r, g, b] = rgb;
  const double value = std::max({r, g, b});
  const double range = value - std::min({r, g, b});
  double hue = 0;
  if (range > 0) {
    hue =
        (r == value ? (g - b) / range : (g == value ? (b - r) / range + 2 : (r - g) / range + 4)) /
        6;
  }
  return {hue < 0 ? hue + 1 : hue, value > 0 ? range / value : 0, value};
}

Color ToRgb(const Color& hsv) {
  const auto [hue, saturation, value] = hsv;
  const auto shade = [&](double share) {
    return (1 - saturation + saturation * std::clamp(share, 0.0, 1.0)) * value;
  };
  return {shade(std::abs(6 * hue - 3) - 1), shade(2 - std::abs(6 * hue - 2)),
          shade(2 - std::abs(6 * hue - 4))};
}

// Keeps the least and the greatest channel, also in images that are centred on zero.
Color TurnHue(const Color& rgb, double delta) {
  const auto [least, greatest] = std::minmax({rgb[0], rgb[1], rgb[2]});
  const double hue = ToHsv(rgb)[0] + delta;
  Color turned = ToRgb({hue - std::floor(hue), 1, greatest - least});
  for (double& channel : turned) channel += least;
  return turned;
}

Color Saturate(const Color& rgb, double scale) {
  Color hsv = ToHsv(rgb);
  hsv[1] = std::clamp(hsv[1] * scale, 0.0, 1.0);
  return ToRgb(hsv);
}

// An adjustment takes images and an amount; a conversion takes any colours.
void AdjustShape(ShapeContext& c) {
  const bool adjusts = c.num_inputs() > 1;
  c.input(0).RequireRankAtLeast(adjusts ? 3 : 1, "images");
  if (adjusts) c.RequireScalar(1);
  c.SetOutput(0, c.input(0));
}

void ColorShape(ShapeContext& c) {
  AdjustShape(c);
  MergeDims(c.input(0).dim(-1), 3, "The channels of the images and 3");
}

void MapColors(KernelContext& c, Color (*map)(const Color&, double amount)) {
  const double amount = c.num_inputs() > 1 ? *c.input(1).data<float>() : 0;
  Tensor& images = c.AllocateFrom(0, 0);
  Dispatch(kFloats, images.dtype(), [&]<class T>() {
    T* pixel = images.mutable_data<T>();
    for (const T* end = pixel + images.size(); pixel != end;) {
      for (const double channel : map({pixel[0], pixel[1], pixel[2]}, amount)) {
        *pixel++ = static_cast<T>(channel);
      }
    }
  });
}

void RgbToHsvKernel(KernelContext& c) {
  MapColors(c, [](const Color& rgb, double /*amount*/) { return ToHsv(rgb); });
}

void HsvToRgbKernel(KernelContext& c) {
  MapColors(c, [](const Color& hsv, double /*amount*/) { return ToRgb(hsv); });
}

void AdjustHueKernel(KernelContext& c) { MapColors(c, TurnHue); }

void AdjustSaturationKernel(KernelContext& c) { MapColors(c, Saturate); }

// Scales each value's distance from the mean of its channel in its image.
void AdjustContrastKernel(KernelContext& c) {
  Tensor& images = c.AllocateFrom(0, 0);
  if (images.empty()) return;
  AxisSet pixels;
  pixels.set(images.rank() - 3).set(images.rank() - 2);
  const Tensor sums =
      Reduce(Reduction::kSum, images, pixels, images.shape().WithDim(-3, 1).WithDim(-2, 1));
  const Tensor means = Apply("RealDiv", sums, static_cast<double>(images.dim(-3) * images.dim(-2)));
  ApplyInPlace("Sub", images, means);
  ApplyInPlace("Mul", images, c.input(1));
  ApplyInPlace("AddV2", images, means);
}

}  // namespace

void RegisterColorOps(OpRegistry& registry) {
  registry.Add("RGBToHSV").SetShape(ColorShape).SetKernel(RgbToHsvKernel, Widen::kHalves);
  registry.Add("HSVToRGB")
      .SetShape(ColorShape)
      .SetKernel(HsvToRgbKernel, Widen::kHalves)
      .SetNotDifferentiable();
  registry.Add("AdjustHue").SetShape(ColorShape).SetKernel(AdjustHueKernel, Widen::kHalves);
  registry.Add("AdjustSaturation")
      .SetShape(ColorShape)
      .SetKernel(AdjustSaturationKernel, Widen::kHalves);
  registry.Add("AdjustContrastv2")
      .SetShape(AdjustShape)
      .SetKernel(AdjustContrastKernel, Widen::kHalves);
}

}  // namespace tensorloom
