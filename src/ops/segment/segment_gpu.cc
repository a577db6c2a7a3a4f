#include "ops/segment/segment_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/indexing.h"
#include "ops/array/scatter_gpu.h"

namespace tensorloom {
namespace {

void SegmentKernel(KernelContext& c, std::string_view rule) {
  Tensor& sums = c.AllocateZeros(0);
  if (c.input(0).empty()) return;
  gpu::ApplySparse({rule, {&sums}, c.input(0), {}, false},
                   gpu::Indices::OfSegments(c.input(1), sums.dim(0)));
}

}  // namespace

constexpr GpuKernel kGpuSegmentSum = GpuApplies<"Add", SegmentKernel>(0b100);

}  // namespace tensorloom
