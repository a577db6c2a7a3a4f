// Reductions of the consecutive rows that share a segment id.
#include <numeric>

#include "framework/kernel_context.h"
#include "ops/segment/segment_gradients.h"
#include "ops/segment/sorted_segments.h"

namespace tensorloom {
namespace {

void SegmentShape(ShapeContext& c) {
  const Shape& data = c.input(0);
  data.RequireRankAtLeast(1, "data");
  MergeDims(data.dim(0), c.InputWithRank(1, 1).dim(0), "The numbers of rows and of segment ids");
  c.SetOutput(0, data.WithDim(0, CountSortedSegments(c, 1)));
}

void ReduceSegments(KernelContext& c, SegmentReduction reduction) {
  std::vector<uint32_t> rows(c.input(1).size());
  std::iota(rows.begin(), rows.end(), 0);
  c.SetOutput(0, ReduceSortedSegments(reduction, c.input(0), rows, c.input(1), c.output_shape(0)));
}

template <SegmentReduction kReduction>
void SegmentKernel(KernelContext& c) {
  ReduceSegments(c, kReduction);
}

}  // namespace

void RegisterSortedSegmentOps(OpRegistry& registry) {
  using enum SegmentReduction;
  const auto add = [&](const char* name, KernelFunction kernel, GradientFunction gradient) {
    registry.Add(name).SetShape(SegmentShape).SetKernel(kernel).SetGradient(gradient);
  };
  add("SegmentSum", SegmentKernel<kSum>, SegmentSumGradient);
  add("SegmentMean", SegmentKernel<kMean>, SegmentMeanGradient);
  add("SegmentProd", SegmentKernel<kProd>, SegmentProdGradient);
  add("SegmentMin", SegmentKernel<kMin>, SegmentExtremeGradient);
  add("SegmentMax", SegmentKernel<kMax>, SegmentExtremeGradient);
}

}  // namespace tensorloom
