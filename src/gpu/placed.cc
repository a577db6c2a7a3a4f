#include "gpu/placed.h"

#include "compute/strided_copy.h"
#include "gpu/command.h"

namespace tensorloom {
namespace {

constexpr int64_t kWidestAccess = 16;

// The copy is planned in bytes, so that it can move the widest unit that every step is a multiple
// of, whatever the dtype.
void CopyOnGpu(const Dims& dims, const Tensor& from, Walk from_walk, Tensor& to, Walk to_walk) {
  const auto width = static_cast<int64_t>(to.element_size());
  gpu::Axes axes(2);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 0) return;
    axes.Append(dims[i], {from_walk.strides[i] * width, to_walk.strides[i] * width});
  }
  axes.Append(width, {1, 1});
  const int64_t from_start = from_walk.first * width + from.byte_offset();
  const int64_t to_start = to_walk.first * width + to.byte_offset();
  const int64_t unit = axes.Widen(from_start | to_start | kWidestAccess);

  gpu::Command command("copy", unit, axes.rank());
  command.Read(from).Write(to).Add({from_start / unit, to_start / unit});
  command.Add(axes.parameters()).Dispatch(axes.num_elements());
}

}  // namespace

Tensor AllocatePlaced(DType dtype, Shape shape) {
  if (IsPlacedOnGpu()) return Tensor::OnDevice(dtype, std::move(shape));
  return {dtype, std::move(shape)};
}

Tensor ZerosPlaced(DType dtype, Shape shape) {
  if (!IsPlacedOnGpu()) return Tensor::Zeros(dtype, std::move(shape));
  Tensor zeros = Tensor::OnDevice(dtype, std::move(shape));
  // Device memory comes in whole units.
  gpu::Command("clear").Write(zeros).Dispatch((int64_t{kWidestAccess} - 1 + zeros.size_in_bytes()) /
                                              kWidestAccess);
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
