// Reductions of chosen rows by segment, which is how bags of embeddings are looked up, and the ops
// that compute their gradients.
#include "compute/add_scaled.h"
#include "framework/kernel_context.h"
#include "ops/array/gather.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/segment/sorted_segments.h"
#include "tensor/cast.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

SegmentReduction ReductionOf(const OpContext& c) {
  if (c.op_name().starts_with("SparseSegmentSum")) return SegmentReduction::kSum;
  return c.op_name().starts_with("SparseSegmentMean") ? SegmentReduction::kMean
                                                      : SegmentReduction::kSqrtN;
}

// Another op of the same reduction.
std::string SiblingOp(const OpContext& c, const char* suffix) {
  constexpr const char* kNames[] = {"Sum", "Mean", "SqrtN"};
  return StrCat("SparseSegment", kNames[static_cast<int>(ReductionOf(c))], suffix);
}

// Serves the gradient ops too, whose input 3 is likewise the number of rows in the result.
void SparseSegmentShape(ShapeContext& c) {
  c.input(0).RequireRankAtLeast(1, c.input_name(0));
  MergeShapes(c.InputWithRank(1, 1), c.InputWithRank(2, 1), "indices and segment_ids");
  if (c.num_inputs() == 3) return c.SetOutput(0, c.input(0).WithDim(0, CountSortedSegments(c, 2)));
  c.RequireScalar(3);
  const std::optional<int64_t> rows = c.IntValue(3);
  TL_REQUIRE(rows.value_or(0) >= 0, c.input_name(3), " = ", *rows, " must not be negative");
  c.SetOutput(0, c.input(0).WithDim(0, rows.value_or(kUnknownDim)));
}

void SparseSegmentKernel(KernelContext& c) {
  const Tensor rows = CheckIndices(c.input(1), c.input(0).dim(0));
  c.SetOutput(0, ReduceSortedSegments(ReductionOf(c), c.input(0), rows.values<uint32_t>(),
                                      c.input(2), c.output_shape(0)));
}

void SparseSegmentGradient(GradientContext& c) {
  const bool is_sparse = c.attrs().GetBool("sparse_gradient");
  const Values results = EmitAll(SiblingOp(c, is_sparse ? "GradV2" : "Grad"),
                                 {c.upstream(), c.input(1), c.input(2), DimOf(c.input(0), 0)});
  if (!is_sparse) return c.Set(0, results[0]);
  c.Set(0, IndexedSlices(results[0], results[1], ShapeOf(c.input(0))));
}

// Adds each segment's gradient, scaled as its sum was, to those `rows` of `result` that were in it.
void SpreadSegments(const KernelContext& c, std::span<const uint32_t> rows, Tensor& result) {
  const Tensor& gradient = c.input(0);
  const Tensor wide_ids = Cast(c.input(2), DType::kInt64);
  const std::span ids = wide_ids.values<int64_t>();
  const size_t bad = FindIndexOutOfRange(ids, gradient.dim(0));
  TL_REQUIRE(bad == ids.size(), "segment_ids[", bad, "] = ", ids[bad], " is not in [0, ",
             gradient.dim(0), ")");
  if (gradient.empty()) return;

  std::vector<uint32_t> counts(static_cast<size_t>(gradient.dim(0)));
  for (const int64_t id : ids) ++counts[static_cast<size_t>(id)];
  const size_t width = gradient.size() / counts.size();
  const SegmentReduction reduction = ReductionOf(c);
  Dispatch(kFloats, gradient.dtype(), [&]<class T>() {
    for (size_t i = 0; i < ids.size(); ++i) {
      const auto id = static_cast<size_t>(ids[i]);
      const auto scale = static_cast<T>(1 / SegmentDivisor(reduction, counts[id]));
      AddScaled(gradient.data<T>() + id * width, scale, result.mutable_data<T>() + rows[i] * width,
                width);
    }
  });
}

void DenseGradKernel(KernelContext& c) {
  const Tensor rows = CheckIndices(c.input(1), c.output_shape(0).dim(0));
  SpreadSegments(c, rows.values<uint32_t>(), c.AllocateZeros(0));
}

void SparseGradShape(ShapeContext& c) {
  SparseSegmentShape(c);
  c.SetOutput(0, c.input(0).WithDim(0, kUnknownDim));
  c.SetOutput(1, {kUnknownDim});
}

void SparseGradKernel(KernelContext& c) {
  const Tensor checked = CheckIndices(c.input(1), c.input(3).ToInt("dense_output_dim0"));
  std::vector<uint32_t> rows(checked.data<uint32_t>(), checked.data<uint32_t>() + checked.size());
  std::vector<uint32_t> distinct = rows;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (uint32_t& row : rows) {
    row = static_cast<uint32_t>(std::lower_bound(distinct.begin(), distinct.end(), row) -
                                distinct.begin());
  }
  const auto count = static_cast<int64_t>(distinct.size());
  Tensor result = Tensor::Zeros(c.output_type(0), c.input(0).shape().WithDim(0, count));
  SpreadSegments(c, rows, result);
  c.SetOutput(0, std::move(result));
  c.SetOutput(1, Cast(Tensor::FromValues<uint32_t>({count}, distinct), c.output_type(1)));
}

void GradGradient(GradientContext& c) {
  Value rows = c.input(1);
  if (c.num_outputs() == 2) {
    // Each index's place among the sorted distinct ones, which come first in this list.
    rows = EmitAll("Unique", {ConcatVectors({c.output(1), rows})})[1];
    rows = SubVector(rows, SizeOf(c.output(1)));
  }
  c.Set(0, Emit(SiblingOp(c, "WithNumSegments"),
                {c.upstream(), rows, c.input(2), DimOf(c.input(0), 0)}));
}

}  // namespace

void RegisterSparseSegmentOps(OpRegistry& registry) {
  for (const char* name : {"SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"}) {
    for (const char* suffix : {"", "WithNumSegments"}) {
      registry.Add(StrCat(name, suffix))
          .SetShape(SparseSegmentShape)
          .SetKernel(SparseSegmentKernel)
          .SetGradient(SparseSegmentGradient);
    }
    registry.Add(StrCat(name, "Grad"))
        .SetShape(SparseSegmentShape)
        .SetKernel(DenseGradKernel, Widen::kHalves)
        .SetGradient(GradGradient);
    registry.Add(StrCat(name, "GradV2"))
        .SetShape(SparseGradShape)
        .SetKernel(SparseGradKernel, Widen::kHalves)
        .SetGradient(GradGradient);
  }
}

}  // namespace tensorloom
