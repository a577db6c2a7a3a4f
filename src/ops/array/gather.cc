#include "ops/array/gather.h"

#include "base/element_name.h"
#include "gpu/indexing.h"
#include "gpu/placed.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

int NormalizeBatchDims(int64_t batch_dims, const Shape& indices) {
  const int rank = indices.rank();
  TL_REQUIRE(batch_dims >= -rank && batch_dims <= rank, "batch_dims = ", batch_dims, " is not in [",
             -rank, ", ", rank, "], as indices have shape ", indices);
  return static_cast<int>(batch_dims < 0 ? batch_dims + rank : batch_dims);
}

size_t CountElements(const Shape& shape, int begin, int end) {
  size_t count = 1;
  for (int i = begin; i < end; ++i) count *= static_cast<size_t>(shape.dims()[i]);
  return count;
}

template <class Index>
void RequireInRange(const Tensor& indices, int64_t limit) {
  const size_t bad = FindIndexOutOfRange(indices.values<Index>(), limit);
  TL_REQUIRE(bad == indices.size(), ElementName("indices", indices.shape(), bad), " = ",
             indices.data<Index>()[bad], " is not in [0, ", limit, ")");
}

}  // namespace

Shape GatherResultShape(const Shape& params, const Shape& indices, std::optional<int64_t> axis,
                        int64_t batch_dims) {
  params.RequireRankAtLeast(1, "params");
  if (!params.has_rank()) return Shape::Unknown();
  const int gathered = NormalizeAxis(axis.value_or(-1), params.rank());
  if (!indices.has_rank()) return Shape::Unknown();
  const int batched = NormalizeBatchDims(batch_dims, indices);
  TL_REQUIRE(batched <= gathered, "batch_dims = ", batched, " must be at most axis = ", gathered);
  if (!axis) return Shape::UnknownOfRank(params.rank() - 1 + indices.rank() - batched);

  Dims dims = params.dims();
  dims.resize(gathered);
  for (int i = 0; i < batched; ++i) {
    dims[i] = MergeDims(dims[i], indices.dim(i), "The batch dimensions of params and indices");
  }
  dims.append(std::span(indices.dims()).subspan(batched));
  dims.append(std::span(params.dims()).subspan(gathered + 1));
  return Shape(std::move(dims));
}

GatherLayout LayOutGather(const Shape& params, const Shape& indices, int64_t axis,
                          int64_t batch_dims, size_t element_size) {
  const int gathered = NormalizeAxis(axis, params.rank());
  const int batched = NormalizeBatchDims(batch_dims, indices);
  return {.batches = CountElements(params, 0, batched),
          .outer = CountElements(params, batched, gathered),
          .limit = static_cast<size_t>(params.dim(gathered)),
          .count = CountElements(indices, batched, indices.rank()),
          .slice_bytes = CountElements(params, gathered + 1, params.rank()) * element_size};
}

Tensor CheckIndices(const Tensor& indices, int64_t limit) {
  if (indices.dtype() == DType::kInt64) {
    RequireInRange<int64_t>(indices, limit);
    return Cast(indices, DType::kUInt32);
  }
  Tensor words = Cast(indices, DType::kInt32);
  RequireInRange<int32_t>(words, limit);
  return words;
}

Tensor TakeRows(const Tensor& tensor, std::span<const uint32_t> rows) {
  Tensor result(tensor.dtype(), tensor.shape().WithDim(0, static_cast<int64_t>(rows.size())));
  if (result.empty()) return result;
  GatherSlices({.limit = static_cast<size_t>(tensor.dim(0)),
                .count = rows.size(),
                .slice_bytes = result.size_in_bytes() / rows.size()},
               tensor.data(), rows.data(), result.mutable_data());
  return result;
}

Tensor JoinRows(const Tensor& a, const Tensor& b) {
  Tensor both(a.dtype(), a.shape().WithDim(0, AddDims(a.dim(0), b.dim(0))));
  std::copy_n(b.data(), b.size_in_bytes(),
              std::copy_n(a.data(), a.size_in_bytes(), both.mutable_data()));
  return both;
}

void GatherInto(const Tensor& params, const Tensor& indices, int64_t axis, int64_t batch_dims,
                Tensor& result) {
  const int64_t limit = params.dim(static_cast<int>(axis));
  if (IsPlacedOnGpu()) {
    const auto picks = gpu::Indices::Along(indices, limit);
    if (result.empty()) return gpu::Check(picks);
    return gpu::Gather(
        LayOutGather(params.shape(), indices.shape(), axis, batch_dims, params.element_size()),
        params, picks, result);
  }
  const Tensor checked = CheckIndices(indices, limit);
  if (result.empty()) return;
  GatherSlices(
      LayOutGather(params.shape(), indices.shape(), axis, batch_dims, params.element_size()),
      params.data(), checked.data<uint32_t>(), result.mutable_data());
}

}  // namespace tensorloom
