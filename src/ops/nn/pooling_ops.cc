// Max and average pooling of images and volumes, and the ops that compute their gradients.
#include <cmath>
#include <cstring>
#include <vector>

#include "base/checked_math.h"
#include "base/edition.h"
#include "base/element_name.h"
#include "compute/plain_products.h"
#include "compute/pooling.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/nn/pool_geometry.h"
#include "ops/nn/pool_gpu.h"
#include "ops/nn/pool_gradients.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

Shape PooledShape(ShapeContext& c, const PoolGeometry& geometry, const Shape& input) {
  TL_REQUIRE(!geometry.pools_channels() || c.op_name() == "MaxPool" || c.op_name() == "MaxPoolV2",
             "ksize must be 1 for the channels, but is ", geometry.channel_taps);
  return geometry.OutputShape(input.WithRank(geometry.window.format.rank(), "The input"));
}

Shape PooledShape(ShapeContext& c, const Shape& input) {
  if (!HasWindowInputs(c.op_name())) return PooledShape(c, c.State<PoolGeometry>(), input);
  const int first = c.num_inputs() - 2;
  c.InputWithRank(first, 1);
  c.InputWithRank(first + 1, 1);
  const std::optional<Dims> ksize = c.IntValues(first);
  const std::optional<Dims> strides = c.IntValues(first + 1);
  if (ksize && strides) return PooledShape(c, PoolGeometry(c.attrs(), *ksize, *strides), input);
  return Shape::UnknownOfRank(4).WithDim(0, input.WithRank(4, "The input").dim(0));
}

void RequireShape(ShapeContext& c, int index, const Shape& expected) {
  TL_REQUIRE(c.input(index).IsCompatibleWith(expected), c.input_name(index), " must have shape ",
             expected, ", but is ", c.input(index));
}

void PoolShape(ShapeContext& c) {
  const Shape pooled = PooledShape(c, c.input(0));
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, pooled);
}

void MaxPoolGradShape(ShapeContext& c) {
  const Shape pooled = PooledShape(c, c.input(0));
  RequireShape(c, 1, pooled);
  RequireShape(c, 2, pooled);
  c.SetOutput(0, c.InputWithRank(0, pooled.rank()));
}

void MaxPoolGradGradShape(ShapeContext& c) {
  const Shape pooled = PooledShape(c, c.input(0));
  RequireShape(c, 1, pooled);
  RequireShape(c, 2, c.input(0));
  c.SetOutput(0, pooled);
}

void AvgPoolGradShape(ShapeContext& c) {
  c.InputWithRank(0, 1);
  const Shape input = c.ShapeValue(0);
  const Shape pooled = PooledShape(c, input);
  RequireShape(c, 1, pooled);
  c.SetOutput(0, input.WithRank(pooled.rank(), "The input"));
}

// One run of a pooling op or of a gradient op, with the channels last in all its tensors.
struct PoolRun {
  Window window;
  size_t channels;
  Tensor inputs[3];
  Tensor output;
};

// `input` is the shape of the tensor that is pooled. The output starts as zeros if `accumulates`.
void RunPool(KernelContext& c, const Shape& input, bool accumulates, void (*compute)(PoolRun&)) {
  const PoolGeometry geometry = PoolGeometryOf(c);
  if (input.num_elements() == 0 || geometry.OutputShape(input).num_elements() == 0) {
    c.AllocateZeros(0);
    return;
  }
  const ImageFormat& format = geometry.window.format;
  const DType dtype = c.output_type(0);
  const Shape shape = format.ToChannelsLast(c.output_shape(0));
  PoolRun run;
  run.output = accumulates ? Tensor::Zeros(dtype, shape) : Tensor(dtype, shape);
  run.window = geometry.Resolve(input);
  run.channels = geometry.pools_channels() ? 1 : static_cast<size_t>(shape.dim(-1));
  for (int i = 0; i < std::min(c.num_inputs(), 3); ++i) {
    if (c.input(i).rank() == format.rank()) run.inputs[i] = format.ToChannelsLast(c.input(i));
  }
  compute(run);
  c.SetOutput(0, format.FromChannelsLast(run.output));
}

[[gnu::noinline]] void WriteMaxima(const Window& window, size_t channels, const Tensor& input,
                                   Tensor& output) {
  Dispatch(kWideReals, output.dtype(), [&]<class T>() {
    MaxPool(window, channels, input.data<T>(), output.mutable_data<T>());
  });
}

// Large windows that overlap take far fewer comparisons along the rows first, then down the
// columns.
void MaxPoolKernel(KernelContext& c) {
  RunPool(c, c.input(0).shape(), false, [](PoolRun& run) {
    constexpr int kLargeWindow = 5;
    const auto& [depth, height, width] = run.window.axes;
    const Tensor& input = run.inputs[0];
    if (std::min(height.taps / height.stride, width.taps) < kLargeWindow ||
        width.output > width.input || input.empty()) {
      return WriteMaxima(run.window, run.channels, input, run.output);
    }
    const Window rows = {run.window.InputPixels() / width.input, {{{}, {}, width}}};
    const Window columns = {run.window.batch, {depth, height, {width.output, width.output}}};
    Tensor maxima(input.dtype(), {static_cast<int64_t>(rows.OutputPixels() * run.channels)});
    WriteMaxima(rows, run.channels, input, maxima);
    WriteMaxima(columns, run.channels, maxima, run.output);
  });
}

void AvgPoolKernel(KernelContext& c) {
  RunPool(c, c.input(0).shape(), false, [](PoolRun& run) {
    Dispatch(kFloats, run.output.dtype(), [&]<class T>() {
      AveragePool(run.window, run.channels, run.inputs[0].data<T>(), run.output.mutable_data<T>());
    });
  });
}

void AvgPoolGradKernel(KernelContext& c) {
  RunPool(c, c.output_shape(0), true, [](PoolRun& run) {
    Dispatch(kFloats, run.output.dtype(), [&]<class T>() {
      SpreadAverages(run.window, run.channels, run.inputs[1].data<T>(),
                     run.output.mutable_data<T>());
    });
  });
}

// Integers are rare in the ops that look for maxima, and share the code of float64.
Tensor AsFloats(const Tensor& tensor) {
  return IsFloat(tensor.dtype()) ? tensor : Cast(tensor, DType::kFloat64);
}

std::vector<uint32_t> FindMaxima(const Window& window, size_t channels, const Tensor& input) {
  const Tensor floats = AsFloats(input);
  std::vector<uint32_t> places(window.OutputPixels() * channels);
  Dispatch(kFloats, floats.dtype(),
           [&]<class T>() { ArgMaxPool(window, channels, floats.data<T>(), places.data()); });
  return places;
}

void AddAtPlaces(const Tensor& values, std::span<const uint32_t> places, Tensor& output) {
  Dispatch(kWideReals, output.dtype(), [&]<class Element>() {
    using T = Wrapping<Element>;
    const T* from = values.data<T>();
    T* to = output.mutable_data<T>();
    for (const uint32_t place : places) to[place] += *from++;
  });
}

void MaxPoolGradKernel(KernelContext& c) {
  RunPool(c, c.input(0).shape(), true, [](PoolRun& run) {
    AddAtPlaces(run.inputs[2], FindMaxima(run.window, run.channels, run.inputs[0]), run.output);
  });
}

// TensorFlow's gradient of a volume goes to every element that is close to the maximum.
void MaxPool3DGradKernel(KernelContext& c) {
  RunPool(c, c.input(0).shape(), true, [](PoolRun& run) {
    constexpr float kCloseness = 1e-5F;
    const float* input = run.inputs[0].data<float>();
    float* output = run.output.mutable_data<float>();
    const size_t channels = run.channels;
    ForEachWindow(run.window, channels, [&](size_t first, PixelOffsets offsets) {
      const float* maxima = run.inputs[1].data<float>() + first;
      const float* upstream = run.inputs[2].data<float>() + first;
      for (const size_t offset : offsets) {
        for (size_t i = 0; i < channels; ++i) {
          if (std::abs(input[offset + i] - maxima[i]) < kCloseness)
            output[offset + i] += upstream[i];
        }
      }
    });
  });
}

// Reads `grad` at the first element of each window that equals the given maximum.
void MaxPoolGradGradKernel(KernelContext& c) {
  RunPool(c, c.input(0).shape(), true, [](PoolRun& run) {
    const Tensor input = Cast(run.inputs[0], DType::kFloat64);
    const Tensor maxima = Cast(run.inputs[1], DType::kFloat64);
    const size_t width = run.output.element_size();
    ForEachWindow(run.window, run.channels, [&](size_t first, PixelOffsets offsets) {
      for (size_t i = 0; i < run.channels; ++i) {
        for (const size_t offset : offsets) {
          if (input.data<double>()[offset + i] != maxima.data<double>()[first + i]) continue;
          std::memcpy(run.output.mutable_data() + (first + i) * width,
                      run.inputs[2].data() + (offset + i) * width, width);
          break;
        }
      }
    });
  });
}

void MaxPoolWithArgmaxKernel(KernelContext& c) {
  MaxPoolKernel(c);
  Tensor indices(DType::kInt64, c.output_shape(1));
  if (!indices.empty()) {
    const Tensor& input = c.input(0);
    const size_t period = ArgmaxPeriod(c);
    int64_t* index = indices.mutable_data<int64_t>();
    for (const uint32_t place : FindMaxima(PoolGeometryOf(c).Resolve(input.shape()),
                                           static_cast<size_t>(input.dim(-1)), input)) {
      *index++ = place % period;
    }
  }
  c.SetOutput(1, Cast(indices, c.output_type(1)));
}

void MaxPoolGradWithArgmaxKernel(KernelContext& c) {
  Tensor& output = c.AllocateZeros(0);
  if (c.input(2).empty()) return;
  const Dims indices = c.input(2).ToInts();
  const size_t period = ArgmaxPeriod(c);
  const size_t per_period = indices.size() / (output.size() / period);
  std::vector<uint32_t> places(indices.size());
  for (size_t i = 0; i < places.size(); ++i) {
    TL_REQUIRE(InRange(indices[i], period), ElementName("argmax", c.input(2).shape(), i), " = ",
               indices[i], " is not in [0, ", period, ")");
    places[i] = static_cast<uint32_t>(i / per_period * period + indices[i]);
  }
  AddAtPlaces(c.input(1), places, output);
}

}  // namespace

// `tensorloom/lite` gets these on demand.
void RegisterExtraPoolingOps(OpRegistry& registry) {
  registry.Add("MaxPoolWithArgmax")
      .SetShape(PoolShape)
      .SetKernel(MaxPoolWithArgmaxKernel, Widen::kAll)
      .SetGradient(MaxPoolWithArgmaxGradient)
      .SetGpu(kGpuPool);
}

void RegisterPoolingOps(OpRegistry& registry) {
  const auto add = [&](std::initializer_list<const char*> names, ShapeFunction shape,
                       KernelFunction kernel, GradientFunction gradient) {
    for (const char* name : names) {
      GpuKernel gpu = kGpuPool;
      if (HasWindowInputs(name)) gpu.host_inputs = shape == PoolShape ? 0b110 : 0b11000;
      if (shape == AvgPoolGradShape) gpu.host_inputs = 0b1;
      registry.Add(name)
          .SetShape(shape)
          .SetKernel(kernel, Widen::kAll)
          .SetGradient(gradient)
          .SetGpu(gpu);
    }
  };
  add({"MaxPool", "MaxPoolV2", "MaxPool3D"}, PoolShape, MaxPoolKernel, MaxPoolGradient);
  add({"AvgPool", "AvgPool3D"}, PoolShape, AvgPoolKernel, AvgPoolGradient);
  if (kLite) return;
  RegisterExtraPoolingOps(registry);
  add({"MaxPoolGrad", "MaxPoolGradV2"}, MaxPoolGradShape, MaxPoolGradKernel, MaxPoolGradGradient);
  add({"MaxPool3DGrad"}, MaxPoolGradShape, MaxPool3DGradKernel, MaxPoolGradGradient);
  add({"MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad"}, MaxPoolGradGradShape,
      MaxPoolGradGradKernel, MaxPoolGradGradient);
  add({"MaxPoolGradWithArgmax"}, MaxPoolGradShape, MaxPoolGradWithArgmaxKernel, nullptr);
  add({"AvgPoolGrad", "AvgPool3DGrad"}, AvgPoolGradShape, AvgPoolGradKernel, AvgPoolGradGradient);
}

}  // namespace tensorloom
