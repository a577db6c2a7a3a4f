// Windows over an image that are neither convolved nor pooled: copied out, or dilated.
#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "autodiff/gradient.h"
#include "base/edition.h"
#include "compute/plain_products.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/placed.h"
#include "ops/math/elementwise_gpu.h"
#include "ops/nn/convolution_geometry.h"
#include "ops/nn/patch_gpu.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

struct PatchGeometry : ConvolutionGeometry {
  explicit PatchGeometry(const Attrs& attrs)
      : ConvolutionGeometry(attrs), taps(format.SpatialEntries(attrs.GetInts("ksizes"), "ksizes")) {
    const Dims& all = attrs.GetInts("ksizes");
    TL_REQUIRE(all.back() == 1, "ksizes must be 1 for the channels, but is ", all);
  }

  Dims taps;
};

void PatchesShape(ShapeContext& c) {
  const auto& geometry = c.State<PatchGeometry>();
  const Shape images = c.InputWithRank(0, 4);
  const int64_t size = MultiplyDims(geometry.taps[0] * geometry.taps[1], images.dim(3));
  c.SetOutput(0, geometry.OutputShape(images, geometry.taps, size));
}

void PatchesKernel(KernelContext& c) {
  const Tensor& images = c.input(0);
  const auto& geometry = c.State<PatchGeometry>();
  if (IsPlacedOnGpu() && c.output_shape(0).num_elements() > 0) {
    const Window window = geometry.Resolve(images.shape(), geometry.taps);
    return c.SetOutput(0, PatchesOnGpu(images, window, c.output_shape(0)));
  }
  Tensor& patches = c.AllocateZeros(0);
  if (patches.empty()) return;
  const Window window = geometry.Resolve(images.shape(), geometry.taps);
  const size_t bytes = static_cast<size_t>(images.dim(3)) * images.element_size();
  const size_t step = window.axes[2].dilation;
  std::byte* patch = patches.mutable_data();
  WindowCursor cursor(window, 0);
  for (size_t left = window.OutputPixels(); left > 0; --left, cursor.Next()) {
    cursor.ForEachRow([&](size_t tap, size_t pixel, size_t count) {
      const size_t run = step == 1 ? count : 1;
      for (size_t k = 0; k < count; k += run) {
        std::memcpy(patch + (tap + k) * bytes, images.data() + (pixel + k * step) * bytes,
                    run * bytes);
      }
    });
    patch += window.Taps() * bytes;
  }
}

// The patches of an image of element numbers say where each element of the gradient goes.
void PatchesGradient(GradientContext& c) {
  const Value shape = ShapeOf(c.input(0));
  const Value size = SizeOf(c.input(0));
  const Value numbers = Reshape(Emit("Range", {IntScalar(1), size + 1, IntScalar(1)}), shape);
  const Value places = Emit("ExtractImagePatches", {numbers},
                            c.attrs().Pick({"ksizes", "strides", "rates", "padding"}));
  // The padding becomes -1, which the sum passes over.
  c.Set(0, Reshape(Emit("UnsortedSegmentSum", {c.upstream(), places - 1, size}), shape));
}

void DilationShape(ShapeContext& c) {
  const Shape filter = c.InputWithRank(1, 3).WithNewDim(3, 1);
  TL_REQUIRE(filter.dim(0) != 0 && filter.dim(1) != 0, "The filter ", c.input(1), " is empty");
  c.SetOutput(0, c.State<ConvolutionGeometry>().ResultShape(FilterKind::kDepthwise,
                                                            c.InputWithRank(0, 4), filter));
}

// The greatest sum of an element and the filter's weight over it.
void DilationKernel(KernelContext& c) {
  const Tensor& images = c.input(0);
  const Tensor& filter = c.input(1);
  Tensor& output = c.Allocate(0);
  if (output.empty()) return;
  const Window window =
      c.State<ConvolutionGeometry>().WindowOf(images.shape(), filter.shape().WithNewDim(3, 1));
  if (IsPlacedOnGpu()) return DilateOnGpu(images, filter, window, output);
  const auto channels = static_cast<size_t>(images.dim(3));
  std::vector<std::pair<size_t, size_t>> offsets;
  WindowCursor cursor(window, 0);
  for (size_t first = 0; first < output.size(); first += channels, cursor.Next()) {
    offsets.clear();
    cursor.ForEachTap(
        [&](size_t tap, size_t pixel) { offsets.emplace_back(tap * channels, pixel * channels); });
    Dispatch(kWideReals, output.dtype(), [&]<class T>() {
      const auto* x = images.data<Wrapping<T>>();
      const auto* weights = filter.data<Wrapping<T>>();
      for (size_t i = 0; i < channels; ++i) {
        T best = std::numeric_limits<T>::lowest();
        for (const auto& [tap, pixel] : offsets) {
          best = std::max(best, static_cast<T>(x[pixel + i] + weights[tap + i]));
        }
        output.mutable_data<T>()[first + i] = best;
      }
    });
  }
}

}  // namespace

void RegisterPatchOps(OpRegistry& registry) {
  registry.Add("ExtractImagePatches")
      .SetShape(PatchesShape)
      .SetKernel(PatchesKernel)
      .SetGradient(PatchesGradient)
      .SetGpu(GpuCopies());
  if (kLite) return;
  registry.Add("Dilation2D")
      .SetShape(DilationShape)
      .SetKernel(DilationKernel, Widen::kAll)
      .SetGpu({GpuKernel::Kind::kComputes, 0, nullptr, TakesGpuFloats});
}

}  // namespace tensorloom
