// Ops that pick slices of a tensor by index.
#include "base/checked_math.h"
#include "base/edition.h"
#include "base/element_name.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/indexing.h"
#include "gpu/placed.h"
#include "ops/array/gather.h"
#include "ops/array/gather_gradient.h"
#include "ops/state/variable_access.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void GatherShape(ShapeContext& c) {
  c.SetOutput(0, GatherResultShape(c.input(0), c.input(1), 0, 0));
}

void GatherKernel(KernelContext& c) { GatherInto(c.input(0), c.input(1), 0, 0, c.Allocate(0)); }

void GatherGradient(GradientContext& c) { SetGatherGradient(c); }

void GatherV2Shape(ShapeContext& c) {
  c.RequireScalar(2);
  c.SetOutput(
      0, GatherResultShape(c.input(0), c.input(1), c.IntValue(2), c.attrs().GetInt("batch_dims")));
}

void GatherV2Kernel(KernelContext& c) {
  GatherInto(c.input(0), c.input(1), c.input(2).ToInt("axis"), c.attrs().GetInt("batch_dims"),
             c.Allocate(0));
}

void GatherV2Gradient(GradientContext& c) { SetGatherGradient(c, c.input(2)); }

struct GatherNdOptions {
  explicit GatherNdOptions(const Attrs& attrs) {
    const std::string_view policy = attrs.GetStringOr("bad_indices_policy", "");
    ignores_bad_indices = policy == "IGNORE";
    TL_REQUIRE(ignores_bad_indices || policy.empty() || policy == "DEFAULT" || policy == "ERROR",
               "bad_indices_policy must be DEFAULT, ERROR or IGNORE, but is '", policy, "'");
  }

  bool ignores_bad_indices;
};

void GatherNdShape(ShapeContext& c) {
  c.State<GatherNdOptions>();
  const Shape params = c.op_name() == "GatherNd" ? c.input(0) : VariableInputShape(c);
  const Shape& indices = c.input(1);
  params.RequireRankAtLeast(1, "params");
  indices.RequireRankAtLeast(1, "indices");
  const int64_t depth = indices.dim(-1);
  if (!params.has_rank() || depth == kUnknownDim) return;
  TL_REQUIRE(depth <= params.rank(), "The last dimension of indices ", indices,
             " must be at most the rank of params ", params);
  c.SetOutput(0, indices.WithoutDim(-1).Concat(params.Slice(static_cast<int>(depth))));
}

constexpr uint32_t kNoSlice = UINT32_MAX;

// Numbers the slice that each tuple of `depth` coordinates names; kNoSlice if it lies outside.
template <class Index>
void NumberSlices(const Index* tuple, const Dims& dims, size_t depth, std::span<uint32_t> numbers) {
  for (uint32_t& number : numbers) {
    uint32_t sum = 0;
    bool is_inside = true;
    for (size_t i = 0; i < depth; ++i, ++tuple) {
      is_inside &= InRange(*tuple, dims[i]);
      sum = sum * static_cast<uint32_t>(dims[i]) + static_cast<uint32_t>(*tuple);
    }
    number = is_inside ? sum : kNoSlice;
  }
}

void GatherNdOnGpu(const Tensor& params, const KernelContext& c, Tensor& result) {
  auto picks = gpu::Indices::Into(c.input(1), params.shape());
  if (c.State<GatherNdOptions>().ignores_bad_indices) picks.complaint.clear();
  const auto count = static_cast<size_t>(picks.positions.num_elements());
  const size_t slice_bytes = result.size_in_bytes() / count;
  gpu::Gather(
      {.limit = params.size_in_bytes() / slice_bytes, .count = count, .slice_bytes = slice_bytes},
      params, picks, result);
}

void GatherNdFrom(const Tensor& params, KernelContext& c) {
  const Tensor& indices = c.input(1);
  Tensor& result = c.Allocate(0);
  const Shape tuples = indices.shape().WithoutDim(-1);
  if (tuples.num_elements() == 0) return;
  TL_REQUIRE(!params.empty(),
             "Requested more than 0 entries, but params is empty. Params shape: ", params.shape());
  if (IsPlacedOnGpu()) return GatherNdOnGpu(params, c, result);

  const auto depth = static_cast<size_t>(indices.dim(-1));
  Tensor storage(DType::kUInt32, tuples);
  const std::span numbers = storage.mutable_values<uint32_t>();
  if (indices.dtype() == DType::kInt64) {
    NumberSlices(indices.data<int64_t>(), params.shape().dims(), depth, numbers);
  } else {
    NumberSlices(Cast(indices, DType::kInt32).data<int32_t>(), params.shape().dims(), depth,
                 numbers);
  }

  // Copies each run of good tuples, and zeros for the bad one that ends it.
  const size_t slice_bytes = result.size_in_bytes() / numbers.size();
  for (size_t first = 0; first < numbers.size();) {
    size_t bad = first;
    while (bad < numbers.size() && numbers[bad] != kNoSlice) ++bad;
    GatherSlices({.limit = params.size_in_bytes() / slice_bytes,
                  .count = bad - first,
                  .slice_bytes = slice_bytes},
                 params.data(), &numbers[first], result.mutable_data() + first * slice_bytes);
    if (bad == numbers.size()) return;
    TL_REQUIRE(c.State<GatherNdOptions>().ignores_bad_indices, ElementName("indices", tuples, bad),
               " = [", StrJoin(indices.View(bad * depth, {indices.dim(-1)}).ToInts(), ", "),
               "] does not index into param shape ", params.shape());
    std::memset(result.mutable_data() + bad * slice_bytes, 0, slice_bytes);
    first = bad + 1;
  }
}

void GatherNdKernel(KernelContext& c) { GatherNdFrom(c.input(0), c); }

void ResourceGatherNdKernel(KernelContext& c) {
  GatherNdFrom(VariableInput(c).Read(c.output_type(0)), c);
}

}  // namespace

void RegisterGatherOps(OpRegistry& registry) {
  registry.Add("Gather")
      .SetShape(GatherShape)
      .SetKernel(GatherKernel)
      .SetMovesValues(1)
      .SetGradient(GatherGradient)
      .SetGpu(GpuGathers());
  registry.Add("GatherV2")
      .SetShape(GatherV2Shape)
      .SetKernel(GatherV2Kernel)
      .SetMovesValues(2)
      .SetGradient(GatherV2Gradient)
      .SetGpu(GpuGathers(0b100));
  registry.Add("GatherNd")
      .SetShape(GatherNdShape)
      .SetKernel(GatherNdKernel)
      .SetMovesValues(1)
      .SetGradient(GatherNdGradient)
      .SetGpu(GpuGathers());
  if (kLite) return;
  registry.Add("ResourceGatherNd")
      .SetShape(GatherNdShape)
      .SetKernel(ResourceGatherNdKernel)
      .SetGradient(GatherNdGradient)
      .SetEffects(kReadsVariable)
      .SetGpu(GpuGathers());
}

}  // namespace tensorloom
