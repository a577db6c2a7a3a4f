#include "gpu/placed.h"

#include "compute/strided_copy.h"
#include "gpu/commands.h"

namespace tensorloom {
namespace {

using gpu::kWidestAccess;

// The copy is planned in bytes, so that it can move the widest unit that every step is a multiple
// of, whatever the dtype.
void CopyOnGpu(const Dims& dims, const Tensor& from, Walk from_walk, Tensor& to, Walk to_walk) {
  const auto width = static_cast<int64_t>(to.element_size());
  gpu::CopyCommand::AxesSpace axes;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 0) return;
    axes.Append(dims[i], {.source = from_walk.strides[i] * width,
                          .destination = to_walk.strides[i] * width});
  }
  axes.Append(width, {.source = 1, .destination = 1});
  const int64_t from_start = from_walk.first * width + from.byte_offset();
  const int64_t to_start = to_walk.first * width + to.byte_offset();
  const int64_t unit = axes.Widen(from_start | to_start | kWidestAccess);

  gpu::Run(gpu::CopyCommand{.unit = unit,
                            .source = from,
                            .destination = to,
                            .source_start = from_start / unit,
                            .destination_start = to_start / unit,
                            .axes = axes},
           axes.num_elements());
}

}  // namespace

Tensor AllocatePlaced(DType dtype, Shape shape) {
  if (IsPlacedOnGpu()) return Tensor::OnDevice(dtype, std::move(shape));
  return {dtype, std::move(shape)};
}

Tensor ZerosPlaced(DType dtype, Shape shape) {
  if (!IsPlacedOnGpu()) return Tensor::Zeros(dtype, std::move(shape));
  Tensor zeros = Tensor::OnDevice(dtype, std::move(shape));
  gpu::Run(gpu::ClearCommand{.result = zeros},
           (kWidestAccess - 1 + static_cast<int64_t>(zeros.size_in_bytes())) / kWidestAccess);
  return zeros;
}

Tensor ClonePlaced(const Tensor& tensor) {
  if (!IsPlacedOnGpu()) return tensor.Clone();
  Tensor clone = Tensor::OnDevice(tensor.dtype(), tensor.shape());
  CopyOnGpu({static_cast<int64_t>(tensor.size())}, tensor, {0, {1}}, clone, {0, {1}});
  return clone;
}

void CopyElements(const Dims& dims, const Tensor& from, Walk from_walk, Tensor& to, Walk to_walk) {
  if (IsPlacedOnGpu()) return CopyOnGpu(dims, from, from_walk, to, to_walk);
  const size_t width = to.element_size();
  StridedCopy(width, dims, from.data() + static_cast<size_t>(from_walk.first) * width,
              from_walk.strides, to.mutable_data() + static_cast<size_t>(to_walk.first) * width,
              to_walk.strides);
}

}  // namespace tensorloom
