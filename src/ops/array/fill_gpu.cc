#include "ops/array/fill_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/commands.h"
#include "gpu/placed.h"

namespace tensorloom {
namespace {

void FillKernel(KernelContext& c) {
  Tensor& result = c.Allocate(0);
  CopyElements({static_cast<int64_t>(result.size())}, c.input(1), {0, {0}}, result, {0, {1}});
}

void ZerosLikeKernel(KernelContext& c) {
  c.SetOutput(0, ZerosPlaced(c.output_type(0), c.input(0).shape()));
}

void OneHotKernel(KernelContext& c) {
  Tensor& result = c.Allocate(0);
  if (result.empty()) return;
  const int axis = NormalizeAxis(c.attrs().GetInt("axis"), result.rank());
  gpu::Run(gpu::OneHotCommand{.unit = result.element_size(),
                              .indices = c.input(0),
                              .on = c.input(2),
                              .off = c.input(3),
                              .result = result,
                              .depth = result.dim(axis),
                              .inner = result.shape().Slice(axis + 1).num_elements()},
           static_cast<int64_t>(result.size()));
}

}  // namespace

constexpr GpuKernel kGpuFill = {GpuKernel::Kind::kComputes, 0b1, FillKernel};
constexpr GpuKernel kGpuZerosLike = {GpuKernel::Kind::kComputes, 0, ZerosLikeKernel};
constexpr GpuKernel kGpuOneHot = {GpuKernel::Kind::kComputes, 0b10, OneHotKernel};

}  // namespace tensorloom
