#include "ops/nn/channel_scale_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "gpu/epilogue.h"
#include "gpu/placed.h"

namespace tensorloom {
namespace {

// Whether folding keeps the digits depends on values that the CPU would have to wait for. So the
// weights stay as they are, and the product's shader applies every stage.
void FoldKernel(KernelContext& c) {
  const auto first = static_cast<int>(c.attrs().GetInt("first_axis"));
  const auto end = first + static_cast<int>(c.attrs().GetInt("num_axes"));
  const int64_t channels = c.input(0).shape().Slice(first, end).num_elements();
  const std::vector<std::string>& ops = c.attrs().GetStrings("ops");
  Tensor& stages = c.Allocate(1, {std::ssize(ops), 2, channels});
  const auto put = [&](int64_t row, std::string_view op, const Tensor& operand) {
    const Tensor flat = operand.Reshaped({static_cast<int64_t>(operand.size())});
    CopyElements({channels}, gpu::Map(op, {&flat, 1}, DType::kFloat32, {channels}), {0, {1}},
                 stages, {row * channels, {1}});
  };
  for (int i = 0; i < std::ssize(ops); ++i) {
    const bool multiplies = ops[i] == "Mul";
    const int64_t row = int64_t{2} * i;
    put(row + (multiplies ? 0 : 1), ops[i] == "Sub" ? "Neg" : "Snapshot", c.input(i + 1));
    put(row + (multiplies ? 1 : 0), "Snapshot", Tensor::Scalar(multiplies ? -0.0F : 1.0F));
  }
  c.SetOutput(0, c.input(0));
}

void ApplyKernel(KernelContext& c) {
  if (c.input(1).empty()) return c.SetOutput(0, c.input(0));
  gpu::EpilogueStage stage(c.output_shape(0));
  AddScaleTerms(stage, gpu::EpilogueStage::kSums, c.input(1));
  c.SetOutput(0, stage.ApplyTo(c.input(0)));
}

}  // namespace

int64_t AddScaleTerms(gpu::EpilogueStage& stage, int64_t value, const Tensor& scales) {
  const auto channels = static_cast<size_t>(scales.dim(-1));
  for (size_t row = 0; row * channels < scales.size(); ++row) {
    value = stage.Apply(scales.rank() > 1 && row % 2 == 0 ? "Mul" : "AddV2", value,
                        scales.View(row * channels, {scales.dim(-1)}));
  }
  return value;
}

constexpr GpuKernel kGpuFoldScales = {GpuKernel::Kind::kComputes, 0, FoldKernel};
constexpr GpuKernel kGpuApplyScales = {GpuKernel::Kind::kComputes, 0, ApplyKernel};

}  // namespace tensorloom
