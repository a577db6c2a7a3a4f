#include "ops/nn/pool_gpu.h"

#include "gpu/commands.h"
#include "gpu/indexing.h"
#include "ops/nn/pool_geometry.h"

namespace tensorloom {
namespace {

using Sources = std::initializer_list<const Tensor*>;

// The windows over an input, of which there are some.
class Windows {
 public:
  Windows(const PoolGeometry& geometry, const Shape& input) {
    const ImageFormat& format = geometry.window.format;
    const Window window = geometry.Resolve(input);
    const int axis = format.channel_axis();
    const bool has_pixels = !geometry.pools_channels();
    channels_ = !has_pixels ? input.Slice(axis + 1).num_elements() : axis == 1 ? 1 : input.dim(-1);
    for (const WindowAxis& each :
         std::span(window.axes).last(has_pixels ? format.spatial_rank() : 1)) {
      axes_.push_back({.unrolled_taps = each.taps <= gpu::kMaxUnrolledTaps ? each.taps : 0,
                       .input = each.input,
                       .output = each.output,
                       .taps = each.taps,
                       .stride = each.stride,
                       .pad_before = each.pad_before});
      most_taps_ *= std::min(each.taps, each.input);
    }
  }

  void Pool(std::string_view rule, Sources sources, Tensor& result,
            size_t period = UINT32_MAX) const {
    const gpu::Pooling pooling = Describe(rule, sources, result);
    const auto count = static_cast<int64_t>(result.size() / pooling.width.bits);
    // An invocation for each would leave most of a GPU idle, for long.
    constexpr int64_t kManyTaps = 128;
    constexpr int64_t kFewWindows = 1 << 15;
    if (most_taps_ >= kManyTaps && count < kFewWindows && (rule == "Max" || rule == "Average")) {
      return gpu::Run(gpu::PoolTogetherCommand{.pooling = pooling, .num_windows = count},
                      gpu::DivideRoundingUp(count, gpu::kSharedWindows));
    }
    gpu::Run(gpu::PoolCommand{.pooling = pooling, .period = period}, count);
  }

  void Unpool(std::string_view rule, Sources sources, Tensor& result) const {
    const gpu::Pooling pooling = Describe(rule, sources, result);
    gpu::Run(gpu::UnpoolCommand{.pooling = pooling},
             static_cast<int64_t>(result.size() / pooling.width.bits));
  }

 private:
  gpu::Pooling Describe(std::string_view rule, Sources sources, Tensor& result) const {
    auto alignment = static_cast<size_t>(channels_);
    for (const Tensor* source : sources) alignment |= gpu::FirstElement(*source);
    return {.rule = rule,
            .width = alignment % 4 == 0 && result.dtype() != DType::kInt64 ? 4 : 1,
            .axes = axes_,
            .channels = channels_,
            .sources = sources,
            .result = result};
  }

  SmallVector<gpu::PooledAxis, 3> axes_;
  int64_t channels_;
  int64_t most_taps_ = 1;
};

// The indices may point anywhere in their period, so this is a scatter.
void AddAtArgmax(KernelContext& c) {
  const Tensor& output = c.AllocateZeros(0);
  const Tensor& argmax = c.input(2);
  const size_t period = ArgmaxPeriod(c);
  const size_t periods = output.size() / period;
  const Shape shape = periods == 1 ? argmax.shape() : argmax.shape().Slice(1);
  const auto limit = static_cast<int64_t>(period);
  for (size_t i = 0; i < periods; ++i) {
    const size_t first = i * (argmax.size() / periods);
    const std::string name = periods == 1 ? "argmax" : StrCat("argmax[", i, "]");
    Tensor part = output.View(i * period, {limit});
    gpu::ApplySparse({"Add", {&part}, c.input(1).View(first, shape), {}, false},
                     gpu::Indices::Along(argmax.View(first, shape), limit, name));
  }
}

void PoolKernel(KernelContext& c) {
  const std::string_view op = c.op_name();
  const auto is = [&](std::string_view part) { return op.find(part) != op.npos; };
  const PoolGeometry geometry = PoolGeometryOf(c);
  const Shape input = is("Avg") && is("Grad") ? c.output_shape(0) : c.input(0).shape();
  if (input.num_elements() == 0 || geometry.OutputShape(input).num_elements() == 0) {
    for (int i = 0; i < c.num_outputs(); ++i) c.AllocateZeros(i);
    return;
  }
  if (is("GradWithArgmax")) return AddAtArgmax(c);
  const Windows windows(geometry, input);
  const Tensor* in = c.inputs().data();
  Tensor& result = c.Allocate(0);
  if (!is("Grad")) {
    windows.Pool(is("Avg") ? "Average" : "Max", {in}, result);
    if (is("Argmax")) windows.Pool("Place", {in}, c.Allocate(1), ArgmaxPeriod(c));
  } else if (is("Avg")) {
    windows.Unpool("Average", {in + 1}, result);
  } else if (is("GradGrad")) {
    windows.Pool("AtMaximum", {in, in + 1, in + 2}, result);
  } else if (is("3D")) {
    windows.Unpool("Near", {in + 2, in + 1, in}, result);
  } else {
    Tensor places = Tensor::OnDevice(DType::kUInt32, in[2].shape());
    windows.Pool("Place", {in}, places);
    windows.Unpool("Place", {in + 2, &places}, result);
  }
}

bool CanPool(const BoundOp& bound) {
  const DType result = bound.output_types()[0];
  const auto suits = [&](DType dtype) { return dtype == result || IsIndex(dtype); };
  // A scatter would round each partial sum.
  const bool takes_halves = bound.op().name() != "MaxPoolGradWithArgmax";
  return (result == DType::kFloat32 || (result == DType::kFloat16 && takes_halves)) &&
         std::ranges::all_of(bound.input_types(), suits);
}

}  // namespace

constexpr GpuKernel kGpuPool = {GpuKernel::Kind::kComputes, 0, PoolKernel, CanPool};

}  // namespace tensorloom
