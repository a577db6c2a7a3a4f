// Ops that join tensors along an axis or cut one apart. To their kernels each tensor is a matrix
// with a row for every index of the axes before that one.
#include "base/edition.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "gpu/moves.h"
#include "gpu/placed.h"
#include "ops/array/concat_gradient.h"
#include "ops/array/known_ints.h"

namespace tensorloom {
namespace {

int64_t RowsBefore(const Tensor& whole, int64_t axis) {
  return whole.shape().Slice(0, NormalizeAxis(axis, whole.rank())).num_elements();
}

void Join(KernelContext& c, std::span<const Tensor> parts, int64_t axis) {
  for (const Tensor& part : parts) {
    if (static_cast<int64_t>(part.size()) == c.output_shape(0).num_elements()) {
      c.SetOutput(0, part.Reshaped(c.output_shape(0)));
      return;
    }
  }
  Tensor& whole = c.Allocate(0);
  const int64_t rows = RowsBefore(whole, axis);
  if (IsPlacedOnGpu()) return gpu::Join(parts, rows, whole);
  const Dims whole_strides{static_cast<int64_t>(whole.size()) / rows, 1};
  int64_t first = 0;
  for (const Tensor& part : parts) {
    const int64_t columns = static_cast<int64_t>(part.size()) / rows;
    CopyElements({rows, columns}, part, {0, {columns, 1}}, whole, {first, whole_strides});
    first += columns;
  }
}

// The outputs are views if there is one row.
void Cut(KernelContext& c, const Tensor& whole, int64_t axis) {
  const int64_t rows = whole.empty() ? 1 : RowsBefore(whole, axis);
  const Dims whole_strides{static_cast<int64_t>(whole.size()) / rows, 1};
  std::vector<Tensor> cut_on_gpu;
  int64_t first = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    const int64_t columns = c.output_shape(i).num_elements() / rows;
    if (rows == 1 || columns == whole_strides[0]) {
      c.SetOutput(i, whole.View(static_cast<size_t>(first), c.output_shape(i)));
    } else if (IsPlacedOnGpu()) {
      cut_on_gpu.push_back(c.Allocate(i));
    } else {
      CopyElements({rows, columns}, whole, {first, whole_strides}, c.Allocate(i),
                   {0, {columns, 1}});
    }
    first += columns;
  }
  if (!cut_on_gpu.empty()) gpu::Cut(whole, rows, cut_on_gpu);
}

void SetAllOutputs(ShapeContext& c, const Shape& shape) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shape);
}

void PackShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = MergeShapes(shape, c.input(i), "All values");
  if (!shape.has_rank()) return;
  const int axis = NormalizeAxis(c.attrs().GetInt("axis"), shape.rank() + 1);
  c.SetOutput(0, shape.WithNewDim(axis, c.num_inputs()));
}

void PackKernel(KernelContext& c) { Join(c, c.inputs(), c.attrs().GetInt("axis")); }

void PackGradient(GradientContext& c) {
  const Values pieces = EmitAll("Unpack", {c.upstream()},
                                {{"num", c.num_inputs()}, {"axis", c.attrs().GetInt("axis")}});
  for (int i = 0; i < c.num_inputs(); ++i) c.Set(i, pieces[i]);
}

void UnpackShape(ShapeContext& c) {
  const Shape& value = c.input(0);
  if (!value.has_rank()) return;
  const int axis = NormalizeAxis(c.attrs().GetInt("axis"), value.rank());
  TL_REQUIRE(value.dim(axis) == c.num_outputs() || value.dim(axis) == kUnknownDim, "Axis ", axis,
             " of shape ", value, " cannot be unstacked into num = ", c.num_outputs(), " tensors");
  SetAllOutputs(c, value.WithoutDim(axis));
}

void UnpackKernel(KernelContext& c) { Cut(c, c.input(0), c.attrs().GetInt("axis")); }

Values AllUpstream(GradientContext& c) {
  Values gradients;
  for (int i = 0; i < c.num_outputs(); ++i) gradients.push_back(c.upstream(i));
  return gradients;
}

void UnpackGradient(GradientContext& c) {
  c.Set(0, Emit("Pack", AllUpstream(c), c.attrs().Pick({"axis"})));
}

// The values are all inputs but the axis, which is the first or the last.
void InferConcat(ShapeContext& c, int axis_input) {
  const int begin = axis_input == 0 ? 1 : 0;
  const int end = begin + c.num_inputs() - 1;
  int rank = -1;
  for (int i = begin; i < end && rank < 0; ++i) rank = c.input(i).rank();
  TL_REQUIRE(rank != 0, "Scalars cannot be concatenated; stack them instead");
  c.input(axis_input).RequireRankAtMost(1, c.input_name(axis_input));
  const std::optional<int64_t> given_axis = c.IntValue(axis_input);
  Shape merged = Shape::UnknownOfRank(rank);
  if (rank < 0 || !given_axis) {
    c.SetOutput(0, merged);
    return;
  }

  const int axis = NormalizeAxis(*given_axis, rank);
  int64_t total = 0;
  for (int i = begin; i < end; ++i) {
    const Shape shape = c.InputWithRank(i, rank);
    const Shape others = shape.WithDim(axis, kUnknownDim);
    TL_REQUIRE(merged.IsCompatibleWith(others), "Shapes may differ only on axis ", axis,
               ", but values[", i - begin, "] has shape ", shape, " and those before it ", merged);
    merged = MergeShapes(merged, others, "All values");
    total = AddDims(total, shape.dim(axis));
  }
  c.SetOutput(0, merged.WithDim(axis, total));
}

void ConcatShape(ShapeContext& c) { InferConcat(c, 0); }
void ConcatV2Shape(ShapeContext& c) { InferConcat(c, c.num_inputs() - 1); }

void ConcatKernel(KernelContext& c) {
  Join(c, c.inputs().subspan(1), c.input(0).ToInt("concat_dim"));
}

void ConcatV2Kernel(KernelContext& c) {
  Join(c, c.inputs().first(c.num_inputs() - 1), c.inputs().back().ToInt("axis"));
}

void ParallelConcatShape(ShapeContext& c) {
  const Shape& whole = c.attrs().GetShape("shape");
  whole.RequireRankAtLeast(1, "shape");
  MergeDims(whole.dim(0), c.num_inputs(), "The first size in shape and the number of values");
  Shape part = whole.has_rank() ? whole.WithDim(0, 1) : c.input(0).WithDim(0, 1);
  for (int i = 0; i < c.num_inputs(); ++i)
    part = MergeShapes(part, c.input(i), "Each value and one row");
  c.SetOutput(0, part.WithDim(0, c.num_inputs()));
}

void ParallelConcatKernel(KernelContext& c) { Join(c, c.inputs(), 0); }

// The axis along which `value` is split. If that is unknown, gives the outputs just their rank.
std::optional<int> SplitAxis(ShapeContext& c, const Shape& value, int axis_input) {
  const std::optional<int64_t> axis = c.IntValue(axis_input);
  if (axis && value.has_rank()) return NormalizeAxis(*axis, value.rank(), "split_dim");
  SetAllOutputs(c, c.num_outputs() == 1 ? value : Shape::UnknownOfRank(value.rank()));
  return std::nullopt;
}

void SplitShape(ShapeContext& c) {
  c.RequireScalar(0);
  const Shape& value = c.input(1);
  const std::optional<int> axis = SplitAxis(c, value, 0);
  if (!axis) return;
  const int64_t size = value.dim(*axis);
  TL_REQUIRE(size == kUnknownDim || size % c.num_outputs() == 0, "Axis ", *axis, " of shape ",
             value, " cannot be split evenly into num_split = ", c.num_outputs(), " parts");
  SetAllOutputs(c, value.WithDim(*axis, size == kUnknownDim ? size : size / c.num_outputs()));
}

void SplitKernel(KernelContext& c) { Cut(c, c.input(1), c.input(0).ToInt("split_dim")); }

// The size of each part, with the one given as -1 worked out from `total` if possible.
Dims SplitSizes(const KnownInts& given, size_t count, int64_t total) {
  Dims sizes(count);
  std::optional<size_t> wildcard;
  int64_t sum = 0;
  for (size_t i = 0; i < count; ++i) {
    sizes[i] = given[i].value_or(kUnknownDim);
    TL_REQUIRE(sizes[i] >= -1, "size_splits[", i, "] = ", sizes[i], " must be -1 or more");
    if (given[i] == -1) {
      TL_REQUIRE(!wildcard, "Only one size may be -1, but size_splits[", i, "] is a second");
      wildcard = i;
    } else {
      sum = AddDims(sum, sizes[i]);
    }
  }
  if (sum == kUnknownDim || total == kUnknownDim) return sizes;
  TL_REQUIRE(wildcard ? sum <= total : sum == total, "size_splits = ", sizes,
             " must add up to the size of the axis, ", total);
  if (wildcard) sizes[*wildcard] = total - sum;
  return sizes;
}

void SplitVShape(ShapeContext& c) {
  TL_REQUIRE(c.input(1).IsCompatibleWith({c.num_outputs()}), "size_splits must be a vector of ",
             c.num_outputs(), " sizes, but has shape ", c.input(1));
  const Shape& value = c.input(0);
  const std::optional<int> axis = SplitAxis(c, value, 2);
  if (!axis) return;
  const Dims sizes = SplitSizes(KnownInts(c, 1), c.num_outputs(), value.dim(*axis));
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, value.WithDim(*axis, sizes[i]));
}

void SplitVKernel(KernelContext& c) { Cut(c, c.input(0), c.input(2).ToInt("split_dim")); }

Gradient Rejoined(GradientContext& c, const Value& axis) {
  if (c.num_outputs() == 1) return c.raw_upstream();
  Values inputs = AllUpstream(c);
  inputs.push_back(axis);
  return Emit("ConcatV2", inputs);
}

void SplitGradient(GradientContext& c) { c.Set(1, Rejoined(c, c.input(0))); }
void SplitVGradient(GradientContext& c) { c.Set(0, Rejoined(c, c.input(2))); }

}  // namespace

void RegisterJoinSplitOps(OpRegistry& registry) {
  registry.Add("Pack")
      .SetShape(PackShape)
      .SetKernel(PackKernel)
      .SetMovesValues(0)
      .SetGradient(PackGradient)
      .SetGpu(GpuCopies());
  registry.Add("Unpack")
      .SetShape(UnpackShape)
      .SetKernel(UnpackKernel)
      .SetMovesValues(0)
      .SetGradient(UnpackGradient)
      .SetGpu(GpuCopies());
  registry.Add("Concat")
      .SetShape(ConcatShape)
      .SetKernel(ConcatKernel)
      .SetGradient(ConcatGradient)
      .SetGpu(GpuCopies(0b1));
  registry.Add("ConcatV2")
      .SetShape(ConcatV2Shape)
      .SetKernel(ConcatV2Kernel)
      .SetMovesValues(1)
      .SetGradient(ConcatGradient)
      .SetGpu(GpuCopies(GpuKernel::kLastInput));
  registry.Add("Split")
      .SetShape(SplitShape)
      .SetKernel(SplitKernel)
      .SetGradient(SplitGradient)
      .SetGpu(GpuCopies(0b1));
  registry.Add("SplitV")
      .SetShape(SplitVShape)
      .SetKernel(SplitVKernel)
      .SetMovesValues(2)
      .SetGradient(SplitVGradient)
      .SetGpu(GpuCopies(0b110));
  if (kLite) return;
  registry.Add("ParallelConcat")
      .SetShape(ParallelConcatShape)
      .SetKernel(ParallelConcatKernel)
      .SetGpu(GpuCopies());
}

}  // namespace tensorloom
