#include "ops/nn/top_k_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/commands.h"
#include "ops/math/elementwise_gpu.h"

namespace tensorloom {
namespace {

void TopKKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  Tensor* const values = &c.Allocate(0);
  Tensor& indices = c.Allocate(1);
  if (indices.empty()) return;
  const int64_t length = input.dim(-1);
  Tensor previous;
  const Tensor* const earlier = &previous;
  // Each pass leaves runs of this length in order.
  for (int64_t run = gpu::kWorkgroupSize;; run *= 2) {
    const bool is_last = run >= length;
    Tensor order = is_last ? indices : Tensor::OnDevice(DType::kUInt32, input.shape());
    gpu::Run(gpu::RankRunsCommand{.source = input,
                                  .previous = {&earlier, previous ? 1U : 0U},
                                  .order = order,
                                  .values = {&values, is_last ? 1U : 0U},
                                  .length = length,
                                  .run = previous ? run / 2 : run,
                                  .kept = indices.dim(-1)},
             static_cast<int64_t>(input.size()));
    if (is_last) return;
    previous = std::move(order);
  }
}

bool CanRank(const BoundOp& bound) {
  return TakesGpuFloats(bound) || bound.input_types()[0] == DType::kInt32;
}

}  // namespace

constexpr GpuKernel kGpuTopK = {GpuKernel::Kind::kComputes, 0b10, TopKKernel, CanRank};

}  // namespace tensorloom
