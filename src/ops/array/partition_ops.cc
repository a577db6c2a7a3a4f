// Ops that deal a tensor's slices out to several tensors, or merge them back into one.
#include <numeric>

#include "compute/gather.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/scatter.h"
#include "ops/array/shape_arithmetic.h"

namespace tensorloom {
namespace {

// The shape of the slice of input `data` that each element of input `indices` stands for.
Shape RowShape(const ShapeContext& c, int data, int indices) {
  const Shape& whole = c.input(data);
  const Shape& leading = c.input(indices);
  if (!whole.has_rank() || !leading.has_rank()) return Shape::Unknown();
  TL_REQUIRE(
      whole.rank() >= leading.rank() && whole.Slice(0, leading.rank()).IsCompatibleWith(leading),
      "The shape of data, ", whole, ", must start with that of ", c.input_name(indices), ", ",
      leading);
  return whole.Slice(leading.rank());
}

void DynamicPartitionShape(ShapeContext& c) {
  const Shape shape = RowShape(c, 0, 1).WithNewDim(0, kUnknownDim);
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shape);
}

void DynamicPartitionKernel(KernelContext& c) {
  const Tensor& data = c.input(0);
  const std::span<const int32_t> partitions = c.input(1).values<int32_t>();
  const size_t bad = FindIndexOutOfRange(partitions, c.num_outputs());
  TL_REQUIRE(bad == partitions.size(), "partitions[", bad, "] = ", partitions[bad],
             " is not in [0, ", c.num_outputs(), ")");

  // A counting sort of the slices by partition, after which `ends` is true to its name.
  std::vector<uint32_t> ends(c.num_outputs() + 1, 0);
  for (const int32_t partition : partitions) ++ends[partition + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<uint32_t> order(partitions.size());
  for (uint32_t i = 0; i < order.size(); ++i) order[ends[partitions[i]]++] = i;

  for (int i = 0; i < c.num_outputs(); ++i) {
    const uint32_t begin = i == 0 ? 0 : ends[i - 1];
    const uint32_t count = ends[i] - begin;
    Tensor& output = c.Allocate(i, c.output_shape(i).WithDim(0, count));
    if (output.empty()) continue;
    GatherSlices(
        {.limit = order.size(), .count = count, .slice_bytes = output.size_in_bytes() / count},
        data.data(), order.data() + begin, output.mutable_data());
  }
}

// Deals out the slices' positions in the same way, and stitches the gradients back by them.
void DynamicPartitionGradient(GradientContext& c) {
  const Value& partitions = c.input(1);
  const Value positions = PositionsOf(partitions);
  Values inputs =
      EmitAll("DynamicPartition", {positions, partitions}, c.attrs().Pick({"num_partitions"}));
  for (int i = 0; i < c.num_outputs(); ++i) inputs.push_back(c.upstream(i));
  c.Set(0, ReshapeLike(Emit("DynamicStitch", inputs), c.input(0)));
}

void DynamicStitchShape(ShapeContext& c) {
  const int count = c.num_inputs() / 2;
  Shape slice = Shape::Unknown();
  int64_t rows = 0;
  bool are_rows_known = true;
  for (int i = 0; i < count; ++i) {
    slice = MergeShapes(slice, RowShape(c, count + i, i), "The slices of all data");
    const Tensor* indices = c.value(i);
    are_rows_known &= indices != nullptr;
    if (indices == nullptr) continue;
    for (const int64_t index : indices->values<int32_t>()) {
      TL_REQUIRE(index >= 0, "indices[", i, "] holds the negative index ", index);
      rows = std::max(rows, index + 1);
    }
  }
  c.SetOutput(0, slice.WithNewDim(0, are_rows_known ? rows : kUnknownDim));
}

// Rows that no index names are zero.
void DynamicStitchKernel(KernelContext& c) {
  const int count = c.num_inputs() / 2;
  Tensor& merged = c.AllocateZeros(0);
  for (int i = 0; i < count; ++i) {
    ScatterRows(ScatterMode::kUpdate, c.input(i).values<uint32_t>(), c.input(count + i), merged);
  }
}

// As in TensorFlow, a slice that a later one overwrote gets the gradient too.
void DynamicStitchGradient(GradientContext& c) {
  const int count = c.num_inputs() / 2;
  for (int i = 0; i < count; ++i) {
    if (c.needs(count + i)) c.Set(count + i, GatherRows(c.upstream(), c.input(i)));
  }
}

}  // namespace

void RegisterPartitionOps(OpRegistry& registry) {
  registry.Add("DynamicPartition")
      .SetShape(DynamicPartitionShape)
      .SetKernel(DynamicPartitionKernel)
      .SetGradient(DynamicPartitionGradient);
  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    registry.Add(name)
        .SetShape(DynamicStitchShape)
        .SetKernel(DynamicStitchKernel)
        .SetGradient(DynamicStitchGradient);
  }
}

}  // namespace tensorloom
