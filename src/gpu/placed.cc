#include "gpu/placed.h"

#include "compute/strided_copy.h"
#include "gpu/commands.h"

namespace tensorloom {
namespace {

using gpu::kTransposeTile;
using gpu::kWidestAccess;

struct CopiedAxis {
  int64_t size;
  int64_t source;
  int64_t destination;
};

CopiedAxis AxisOf(const gpu::Axes& axes, size_t index) {
  const int64_t* parameters = axes.parameters().data() + 3 * index;
  return {parameters[0], parameters[1], parameters[2]};
}

// The axis along which the source is dense, if only the destination is so along the innermost, and
// the two would fill enough of a tile. Otherwise the rank.
size_t FindAxisToTranspose(const gpu::Axes& axes, int64_t unit) {
  const size_t rank = axes.rank();
  if (rank < 2 || unit == kWidestAccess) return rank;
  const CopiedAxis last = AxisOf(axes, rank - 1);
  if (last.destination != 1 || std::abs(last.source) <= 1 || last.size < kTransposeTile / 2)
    return rank;
  for (size_t i = 0; i + 1 < rank; ++i) {
    if (AxisOf(axes, i).source == 1 && AxisOf(axes, i).size >= kTransposeTile / 2) return i;
  }
  return rank;
}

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

  if (const size_t axis = FindAxisToTranspose(axes, unit); axis < axes.rank()) {
    const CopiedAxis rows = AxisOf(axes, axis);
    const CopiedAxis columns = AxisOf(axes, axes.rank() - 1);
    gpu::TransposeCommand::StackSpace stack;
    for (size_t i = 0; i + 1 < axes.rank(); ++i) {
      const auto [size, source, destination] = AxisOf(axes, i);
      if (i != axis) stack.Append(size, {.source = source, .destination = destination});
    }
    return gpu::Run(gpu::TransposeCommand{.unit = unit,
                                          .source = from,
                                          .destination = to,
                                          .source_start = from_start / unit,
                                          .destination_start = to_start / unit,
                                          .rows = rows.size,
                                          .columns = columns.size,
                                          .source_stride = columns.source,
                                          .destination_stride = rows.destination,
                                          .stack = stack},
                    stack.num_elements() * gpu::DivideRoundingUp(rows.size, kTransposeTile) *
                        gpu::DivideRoundingUp(columns.size, kTransposeTile));
  }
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
