#include "compute/broadcast.h"

#include <algorithm>
#include <array>

#include "base/checked_math.h"
#include "compute/parallel.h"
#include "tensor/dispatch.h"

namespace tensorloom {
namespace {

using Inputs = std::span<const Tensor* const>;
// For each input, in elements.
using Offsets = std::array<size_t, kMaxRowInputs>;

// Short rows are joined into blocks of up to this many elements, so that calls do not dominate.
constexpr size_t kBlockSize = 512;
// Rows count as short below these lengths. Joining costs a copy of the inputs that repeat, which
// pays for longer rows if it is made once and serves many blocks, as a bias does.
constexpr size_t kShortRow = 12;
constexpr size_t kShortRepeatedRow = 128;
constexpr size_t kManyBlocks = 16;

struct Axis {
  size_t size;
  // 0 where the input is broadcast.
  Offsets strides;
};

// Each has a size of 2 or more, and their product fits a size_t.
constexpr size_t kMaxAxes = 64;

// Innermost first.
using Axes = SmallVector<Axis, 6>;

// Drops axes of size 1, and joins neighbours along which the same inputs are broadcast.
Axes MergeAxes(Inputs inputs, const Dims& dims) {
  Axes axes;
  Offsets extents;
  extents.fill(1);
  for (size_t back = 1; back <= dims.size(); ++back) {
    Axis axis = {static_cast<size_t>(dims[dims.size() - back]), {}};
    if (axis.size == 1) continue;
    bool joins = !axes.empty();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Dims& own = inputs[i]->shape().dims();
      if (back <= own.size() && own[own.size() - back] != 1) {
        axis.strides[i] = extents[i];
        extents[i] *= axis.size;
      }
      joins = joins && (axis.strides[i] == 0) == (axes.back().strides[i] == 0);
    }
    if (joins) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

// What one call of the row function covers: all of the axes before `axis`, and `count` steps of it.
struct Block {
  size_t axis = 0;
  size_t count = 0;
  // The elements in one step.
  size_t step_size = 1;
};

Block ChooseBlock(const Axes& axes, size_t num_inputs, size_t total) {
  bool repeats_rows =
      total >= kManyBlocks * kBlockSize && axes[1].size * axes[0].size >= kBlockSize;
  for (size_t i = 0; i < num_inputs; ++i) {
    if (axes[0].strides[i] == 0 && axes[1].strides[i] != 0) repeats_rows = false;
  }
  if (axes[0].size >= (repeats_rows ? kShortRepeatedRow : kShortRow)) return {0, axes[0].size, 1};
  Block block;
  while (block.axis + 1 < axes.size() &&
         block.step_size * axes[block.axis].size <= kBlockSize / 2) {
    block.step_size *= axes[block.axis++].size;
  }
  block.count = std::min(axes[block.axis].size, kBlockSize / block.step_size);
  // Whole vectors, where there is room.
  if (block.count > 8 && block.count < axes[block.axis].size) block.count -= block.count % 8;
  return block;
}

// Presents one input's part of each block as a row or a scalar, copying it out if it is neither.
class BlockReader {
 public:
  void Open(const Tensor& tensor, size_t input, const Axes& axes, const Block& block) {
    data_ = tensor.data();
    width_ = tensor.element_size();
    size_t broadcast_axes = 0;
    for (size_t a = 0; a <= block.axis; ++a) broadcast_axes += axes[a].strides[input] == 0 ? 1 : 0;
    is_scalar_ = broadcast_axes == block.axis + 1;
    is_copied_ = !is_scalar_ && broadcast_axes > 0;
    if (!is_copied_) return;

    positions_[0] = 0;
    size_t filled = 1;
    for (size_t a = 0; a <= block.axis; ++a) {
      const size_t end = filled * (a == block.axis ? block.count : axes[a].size);
      const auto stride = static_cast<uint32_t>(axes[a].strides[input]);
      for (size_t i = filled; i < end; ++i) positions_[i] = positions_[i - filled] + stride;
      filled = end;
    }
  }

  RowInput Read(size_t offset, size_t size) {
    const std::byte* from = data_ + offset * width_;
    if (!is_copied_) return {from, is_scalar_};
    if (from != copied_from_ || size > copied_size_) Copy(from, size);
    return {copy_};
  }

 private:
  [[gnu::noinline]] void Copy(const std::byte* from, size_t size) {
    DispatchWidth(width_, [&]<class T>() {
      T* to = reinterpret_cast<T*>(copy_);
      for (size_t i = 0; i < size; ++i) to[i] = reinterpret_cast<const T*>(from)[positions_[i]];
    });
    copied_from_ = from;
    copied_size_ = size;
  }

  const std::byte* data_ = nullptr;
  size_t width_ = 0;
  bool is_scalar_ = false;
  bool is_copied_ = false;
  // Where each element of a block is, from its first.
  uint32_t positions_[kBlockSize];
  alignas(16) std::byte copy_[kBlockSize * sizeof(Bytes16)];
  const std::byte* copied_from_ = nullptr;
  size_t copied_size_ = 0;
};

// Only the row functions of float32 are sure not to throw.
Work WorkOf(Inputs inputs, const Tensor& output) {
  if (inputs.back()->dtype() != DType::kFloat32) return {};
  return Work::Bytes(uint64_t{output.size()} * sizeof(float) * 4);
}

// Runs blocks [begin, end), counted in the order of the output.
void RunSomeBlocks(RowFunction row, Inputs inputs, const Axes& axes, const Block& block,
                   size_t begin, size_t end, std::byte* output, size_t width) {
  BlockReader readers[kMaxRowInputs];
  for (size_t i = 0; i < inputs.size(); ++i) readers[i].Open(*inputs[i], i, axes, block);

  const Axis split = axes[block.axis];
  const size_t blocks_in_split = CeilDiv(split.size, block.count);
  size_t first = begin % blocks_in_split * block.count;
  size_t outer = begin / blocks_in_split;
  std::byte* to = output + (outer * split.size + first) * block.step_size * width;
  size_t position[kMaxAxes];
  Offsets offsets = {};
  for (size_t a = block.axis + 1; a < axes.size(); outer /= axes[a++].size) {
    position[a] = outer % axes[a].size;
    for (size_t i = 0; i < kMaxRowInputs; ++i) offsets[i] += position[a] * axes[a].strides[i];
  }
  for (size_t left = end - begin; left > 0; --left) {
    const size_t count = std::min(block.count, split.size - first);
    const size_t size = count * block.step_size;
    RowInput rows[kMaxRowInputs];
    for (size_t i = 0; i < inputs.size(); ++i) {
      rows[i] = readers[i].Read(offsets[i] + first * split.strides[i], size);
    }
    row(rows, to, size);
    to += size * width;
    first += count;
    if (first < split.size) continue;
    first = 0;
    for (size_t a = block.axis + 1; a < axes.size(); ++a) {
      const Axis& axis = axes[a];
      for (size_t i = 0; i < kMaxRowInputs; ++i) offsets[i] += axis.strides[i];
      if (++position[a] < axis.size) break;
      for (size_t i = 0; i < kMaxRowInputs; ++i) offsets[i] -= axis.strides[i] * axis.size;
      position[a] = 0;
    }
  }
}

// Some input is neither whole nor a scalar, so there are at least two merged axes.
[[gnu::noinline]] void RunBlocks(RowFunction row, Inputs inputs, Tensor& output) {
  const Axes axes = MergeAxes(inputs, output.shape().dims());
  const Block block = ChooseBlock(axes, inputs.size(), output.size());
  const size_t split = axes[block.axis].size;
  const size_t blocks = output.size() / block.step_size / split * CeilDiv(split, block.count);
  std::byte* to = output.mutable_data();
  ParallelFor(blocks, WorkOf(inputs, output), [&](size_t begin, size_t end) {
    RunSomeBlocks(row, inputs, axes, block, begin, end, to, output.element_size());
  });
}

// Every input is whole or a scalar.
[[gnu::noinline]] void ShareRow(RowFunction row, Inputs inputs, const RowInput* rows,
                                Tensor& output) {
  std::byte* to = output.mutable_data();
  ParallelForUnits(output.size(), kBlockSize, WorkOf(inputs, output),
                   [&](size_t begin, size_t end) {
                     RowInput parts[kMaxRowInputs];
                     for (size_t i = 0; i < inputs.size(); ++i) {
                       parts[i] = rows[i];
                       if (!rows[i].is_scalar)
                         parts[i].data = inputs[i]->data() + begin * inputs[i]->element_size();
                     }
                     row(parts, to + begin * output.element_size(), end - begin);
                   });
}

}  // namespace

void BroadcastRows(RowFunction row, Inputs inputs, Tensor& output) {
  const size_t size = output.size();
  if (size == 0) return;
  RowInput rows[kMaxRowInputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t own_size = inputs[i]->size();
    if (own_size != size && own_size != 1) return RunBlocks(row, inputs, output);
    rows[i] = {inputs[i]->data(), own_size != size};
  }
  if (size > kManyBlocks * kBlockSize) return ShareRow(row, inputs, rows, output);
  row(rows, output.mutable_data(), size);
}

}  // namespace tensorloom
