#include "ops/nn/local_response_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/commands.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

void RunStage(const Attrs& attrs, std::string_view stage,
              std::initializer_list<const Tensor*> sources, Tensor& result) {
  gpu::Run(gpu::LocalResponseCommand{.stage = stage,
                                     .sources = sources,
                                     .result = result,
                                     .channels = result.dim(-1),
                                     .radius = attrs.GetInt("depth_radius"),
                                     .bias = attrs.GetFloat("bias"),
                                     .alpha = attrs.GetFloat("alpha"),
                                     .beta = attrs.GetFloat("beta")},
           static_cast<int64_t>(result.size()));
}

void LocalResponseKernel(KernelContext& c) {
  const Tensor* in = c.inputs().data();
  if (c.num_inputs() == 1) return RunStage(c.attrs(), "Normalize", {in}, c.Allocate(0));
  Tensor ratios = Tensor::OnDevice(DType::kFloat32, c.output_shape(0));
  RunStage(c.attrs(), "Ratio", {in + 1, in, in + 2}, ratios);
  RunStage(c.attrs(), "Gradient", {in + 1, in, &ratios}, c.Allocate(0));
}

}  // namespace

constexpr GpuKernel kGpuLocalResponse = {GpuKernel::Kind::kComputes, 0, LocalResponseKernel,
                                         TakesGpuFloats};

}  // namespace tensorloom
