// Max and average pooling of images and volumes.
#include "compute/pooling.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/pool_geometry.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

void PoolShape(ShapeContext& c) {
  const auto& geometry = c.State<PoolGeometry>();
  c.SetOutput(0, geometry.OutputShape(c.InputWithRank(0, geometry.window.format.rank())));
}

// For the ops that TensorFlow does not let pool over channels.
void SpatialPoolShape(ShapeContext& c) {
  TL_REQUIRE(!c.State<PoolGeometry>().pools_channels(), "ksize must be 1 for the channels, but is ",
             c.attrs().GetInts("ksize"));
  PoolShape(c);
}

void MaxPoolV2Shape(ShapeContext& c) {
  const int rank = ImageFormat(c.attrs()).rank();
  const Shape input = c.InputWithRank(0, rank);
  c.InputWithRank(1, 1);
  c.InputWithRank(2, 1);
  const std::optional<Dims> ksize = c.IntValues(1);
  const std::optional<Dims> strides = c.IntValues(2);
  c.SetOutput(0, ksize && strides ? PoolGeometry(c.attrs(), *ksize, *strides).OutputShape(input)
                                  : Shape::UnknownOfRank(rank).WithDim(0, input.dim(0)));
}

// Pools a channels-last tensor.
using PoolFunction = void (*)(const Window& window, size_t channels, const Tensor& input,
                              Tensor& output);

void TakeMaxima(const Window& window, size_t channels, const Tensor& input, Tensor& output) {
  Dispatch(kWideReals, input.dtype(), [&]<class T>() {
    MaxPool(window, channels, input.data<T>(), output.mutable_data<T>());
  });
}

void TakeAverages(const Window& window, size_t channels, const Tensor& input, Tensor& output) {
  Dispatch(kFloats, input.dtype(), [&]<class T>() {
    AveragePool(window, channels, input.data<T>(), output.mutable_data<T>());
  });
}

void RunPool(KernelContext& c, const PoolGeometry& geometry, PoolFunction pool) {
  if (c.output_shape(0).num_elements() == 0) {
    c.Allocate(0);
    return;
  }
  const ImageFormat& format = geometry.window.format;
  const Tensor input = format.ToChannelsLast(c.input(0));
  Tensor output(input.dtype(), format.ToChannelsLast(c.output_shape(0)));
  const size_t channels = geometry.pools_channels() ? 1 : static_cast<size_t>(input.dim(-1));
  pool(geometry.Resolve(c.input(0).shape()), channels, input, output);
  c.SetOutput(0, format.FromChannelsLast(output));
}

void MaxPoolKernel(KernelContext& c) { RunPool(c, c.State<PoolGeometry>(), TakeMaxima); }

void MaxPoolV2Kernel(KernelContext& c) {
  RunPool(c, PoolGeometry(c.attrs(), c.input(1).ToInts(), c.input(2).ToInts()), TakeMaxima);
}

void AvgPoolKernel(KernelContext& c) { RunPool(c, c.State<PoolGeometry>(), TakeAverages); }

}  // namespace

void RegisterPoolingOps(OpRegistry& registry) {
  registry.Add("MaxPool").SetShape(PoolShape).SetKernel(MaxPoolKernel, Widen::kAll);
  registry.Add("MaxPoolV2").SetShape(MaxPoolV2Shape).SetKernel(MaxPoolV2Kernel, Widen::kAll);
  registry.Add("MaxPool3D").SetShape(SpatialPoolShape).SetKernel(MaxPoolKernel, Widen::kHalves);
  for (const char* name : {"AvgPool", "AvgPool3D"}) {
    registry.Add(name).SetShape(SpatialPoolShape).SetKernel(AvgPoolKernel, Widen::kHalves);
  }
}

}  // namespace tensorloom
