// The ops that resize images, and those that compute their gradients.
#include "autodiff/gradient.h"
#include "base/edition.h"
#include "framework/kernel_context.h"
#include "gpu/placed.h"
#include "ops/image/resampling.h"
#include "ops/image/resize_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void ResizeShape(ShapeContext& c) {
  ResizeOptionsOf(c);
  const Shape images = c.InputWithRank(0, 4);
  TL_REQUIRE(images.dim(3) != 0, "The images ", images, " have no channels");
  c.SetOutput(0, ResizedShape(c, images, 1));
}

void ResizeKernel(KernelContext& c) {
  c.SetOutput(0, Resize(ResizeOptionsOf(c), c.input(0), c.output_shape(0)));
}

void ScaleAndTranslateShape(ShapeContext& c) {
  for (const int i : {2, 3}) MergeShapes(c.input(i), {2}, c.input_name(i));
  c.SetOutput(0, ResizedShape(c, c.InputWithRank(0, 4), 1));
}

void ScaleAndTranslateKernel(KernelContext& c) {
  const auto* scale = c.input(2).data<float>();
  TL_REQUIRE(scale[0] > 0 && scale[1] > 0, "scale must be positive");
  const Filter filter = {SamplingKernelNamed(c.attrs().GetString("kernel_type")),
                         c.attrs().GetBool("antialias")};
  const auto apply = IsPlacedOnGpu() ? ScaleAndTranslateOnGpu : ScaleAndTranslate;
  c.SetOutput(0, apply(filter, c.input(0), c.output_shape(0), scale, c.input(3).data<float>()));
}

void ResizeGradShape(ShapeContext& c) {
  ResizeOptionsOf(c);
  const Shape upstream = c.InputWithRank(0, 4);
  const Shape images = c.InputWithRank(1, 4);
  MergeDims(upstream.dim(0), images.dim(0), "The batch sizes of grads and original_image");
  MergeDims(upstream.dim(3), images.dim(3), "The channels of grads and original_image");
  c.SetOutput(0, images);
}

// Integers are summed as float64.
void ResizeGradKernel(KernelContext& c) {
  const bool is_float = IsFloat(c.output_type(0));
  Tensor images = Tensor::Zeros(is_float ? c.output_type(0) : DType::kFloat64, c.output_shape(0));
  ResizeBack(ResizeOptionsOf(c), is_float ? c.input(0) : Cast(c.input(0), DType::kFloat64), images);
  c.SetOutput(0, Cast(images, c.output_type(0)));
}

void ResizeGradient(GradientContext& c) {
  const Value& images = c.input(0);
  if (!IsFloat(images.dtype())) return;
  const ResizeMethod method = ResizeMethodOf(c.op_name());
  // ResizeBicubicGrad takes no half types.
  const bool widens = method == ResizeMethod::kBicubic && IsHalf(images.dtype());
  const Value original = method == ResizeMethod::kNearest
                             ? Emit("Slice", {ShapeOf(images), IntVector({1}), IntVector({2})})
                             : CastTo(images, widens ? DType::kFloat32 : images.dtype());
  const Value gradient = Emit(StrCat(c.op_name(), "Grad"), {c.upstream(), original},
                              c.attrs().Pick({"align_corners", "half_pixel_centers"}));
  c.Set(0, CastTo(gradient, images.dtype()));
}

}  // namespace

// `tensorloom/lite` gets these on demand.
void RegisterExtraResizeOps(OpRegistry& registry) {
  registry.Add("ScaleAndTranslate")
      .SetShape(ScaleAndTranslateShape)
      .SetKernel(ScaleAndTranslateKernel)
      .SetGpu({GpuKernel::Kind::kComputes, 0b1110, nullptr, HasPlainPixels});
}

void RegisterResizeOps(OpRegistry& registry) {
  for (const char* name : {"ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor"}) {
    registry.Add(name)
        .SetShape(ResizeShape)
        .SetKernel(ResizeKernel)
        .SetGradient(ResizeGradient)
        .SetGpu(kGpuResize);
  }
  registry.Add("ResizeArea").SetShape(ResizeShape).SetKernel(ResizeKernel).SetGpu(kGpuResize);
  if (kLite) return;
  RegisterExtraResizeOps(registry);
  for (const char* name : {"ResizeBilinearGrad", "ResizeBicubicGrad"}) {
    registry.Add(name)
        .SetShape(ResizeGradShape)
        .SetKernel(ResizeGradKernel, Widen::kHalves)
        .SetGpu(kGpuResizeGrad);
  }
  registry.Add("ResizeNearestNeighborGrad")
      .SetShape(ResizeShape)
      .SetKernel(ResizeGradKernel, Widen::kHalves)
      .SetGpu(kGpuResizeGrad)
      .gpu.host_inputs = 0b10;
}

}  // namespace tensorloom
