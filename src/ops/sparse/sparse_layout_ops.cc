// Ops that reorder, reshape, cut or join sparse tensors.
#include "base/checked_math.h"
#include "ops/array/gather.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/sparse/sparse_tensor.h"

namespace tensorloom {
namespace {

void SetInRowMajorOrder(KernelContext& c, const Tensor& indices, const Tensor& values) {
  const std::vector<uint32_t> order = Coordinates(indices).SortedOrder();
  const bool is_sorted = std::is_sorted(order.begin(), order.end());
  c.SetOutput(0, is_sorted ? indices : TakeRows(indices, order));
  c.SetOutput(1, is_sorted ? values : TakeRows(values, order));
}

void ReorderShape(ShapeContext& c) {
  const SparseSize size = CheckSparseInput(c, 0);
  c.SetOutput(0, {size.count, size.rank});
  c.SetOutput(1, {size.count});
}

void ReorderKernel(KernelContext& c) {
  DenseShapeOf(c.input(2));
  SetInRowMajorOrder(c, c.input(0), c.input(1));
}

// For an op that deals the values of one sparse tensor out to one or several.
void MovedValuesGradient(GradientContext& c) {
  const int values = c.op_name() == "SparseSplit" ? 2 : 1;
  Values inputs = c.inputs();
  inputs[values] = PositionsOf(c.input(values));
  const Values moved = EmitAll(c.op_name(), inputs, c.attrs().Pick({"num_split"}));
  const auto parts = static_cast<int>(c.attrs().GetIntOr("num_split", 1));
  Gradients terms;
  for (int i = parts; i < 2 * parts; ++i) {
    if (c.raw_upstream(i))
      terms.emplace_back(SumAtPositions(c.upstream(i), moved[i], c.input(values)));
  }
  c.Set(values, SumGradients(terms));
}

void SparseReshapeShape(ShapeContext& c) {
  const Shape indices = c.InputWithRank(0, 2);
  MergeDims(indices.dim(1), c.InputWithRank(1, 1).dim(0),
            "The lengths of an index and of input_shape");
  const int64_t rank = c.InputWithRank(2, 1).dim(0);
  c.SetOutput(0, {indices.dim(0), rank});
  c.SetOutput(1, {rank});
}

// `requested`, with a size of -1 worked out.
Dims ResolveNewShape(const Dims& old_dims, const Dims& requested) {
  Dims dims = requested;
  int64_t* open = std::find(dims.begin(), dims.end(), -1);
  if (open != dims.end()) *open = 1;
  TL_REQUIRE(Shape(dims).is_known(), "new_shape = ", requested,
             " may have one -1, and no other negative size");
  const int64_t total = Shape(old_dims).num_elements();
  const int64_t given = Shape(dims).num_elements();
  TL_REQUIRE(open == dims.end() ? given == total : given > 0 && total % given == 0,
             "Cannot reshape a sparse tensor of shape ", old_dims, " to ", requested);
  if (open != dims.end()) *open = total / given;
  return dims;
}

void SparseReshapeKernel(KernelContext& c) {
  const Dims old_dims = DenseShapeOf(c.input(1));
  const Dims dims = ResolveNewShape(old_dims, c.input(2).ToInts());
  c.SetOutput(1, Tensor::IntVector(DType::kInt64, dims));
  if (dims == old_dims) return c.SetOutput(0, c.input(0));
  const Coordinates indices(c.input(0));
  indices.RequireInside(old_dims);
  auto* to = c.Allocate(0).mutable_data<int64_t>();
  for (size_t i = 0; i < indices.count(); ++i, to += dims.size()) {
    int64_t position = 0;
    for (size_t axis = 0; axis < old_dims.size(); ++axis)
      position = position * old_dims[axis] + indices[i][axis];
    for (size_t axis = dims.size(); axis-- > 0; position /= dims[axis])
      to[axis] = position % dims[axis];
  }
}

// Sets a sparse output, numbered as for SetSparseOutput, to the block at `start`, which exists.
void SetBlock(KernelContext& c, const Tensor& all_indices, const Tensor& values, const Dims& start,
              const Dims& size, int first, int step) {
  const Coordinates indices(all_indices);
  std::vector<uint32_t> kept;
  for (uint32_t i = 0; i < indices.count(); ++i) {
    bool is_inside = true;
    for (size_t axis = 0; axis < start.size(); ++axis) {
      is_inside &= indices[i][axis] >= start[axis] && indices[i][axis] - start[axis] < size[axis];
    }
    if (is_inside) kept.push_back(i);
  }
  Tensor moved = TakeRows(all_indices, kept);
  for (size_t i = 0; i < moved.size(); ++i)
    moved.mutable_data<int64_t>()[i] -= start[i % start.size()];
  c.SetOutput(first, std::move(moved));
  c.SetOutput(first + step, TakeRows(values, kept));
  c.SetOutput(first + 2 * step, Tensor::IntVector(DType::kInt64, size));
}

void SparseSliceShape(ShapeContext& c) {
  int64_t rank = CheckSparseInput(c, 0).rank;
  for (const int i : {3, 4}) {
    rank = MergeDims(rank, c.InputWithRank(i, 1).dim(0), "The lengths of shape, start and size");
  }
  SetSparseOutput(c, rank);
}

// A block that reaches beyond the tensor is cut short.
void SparseSliceKernel(KernelContext& c) {
  const Dims dims = DenseShapeOf(c.input(2));
  const Dims start = c.input(3).ToInts();
  Dims size = c.input(4).ToInts();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    TL_REQUIRE(start[axis] >= 0 && size[axis] >= 0, "start[", axis, "] = ", start[axis],
               " and size[", axis, "] = ", size[axis], " must not be negative");
    size[axis] = std::clamp<int64_t>(dims[axis] - start[axis], 0, size[axis]);
  }
  SetBlock(c, c.input(0), c.input(1), start, size, 0, 1);
}

void SparseSplitShape(ShapeContext& c) {
  c.RequireScalar(0);
  const int64_t rank = CheckSparseInput(c, 1).rank;
  const int parts = c.num_outputs() / 3;
  for (int i = 0; i < parts; ++i) SetSparseOutput(c, rank, i, parts);
}

// The first parts are one longer if the size does not divide evenly.
void SparseSplitKernel(KernelContext& c) {
  Dims size = DenseShapeOf(c.input(3));
  const int axis =
      NormalizeAxis(c.input(0).ToInt("split_dim"), static_cast<int>(size.size()), "split_dim");
  const int parts = c.num_outputs() / 3;
  const int64_t total = size[axis];
  TL_REQUIRE(parts <= total, "Cannot split an axis of size ", total, " into ", parts, " parts");
  Coordinates(c.input(1)).RequireInside(size);
  Dims start(size.size(), 0);
  for (int i = 0; i < parts; ++i) {
    size[axis] = total / parts + (i < total % parts ? 1 : 0);
    SetBlock(c, c.input(1), c.input(2), start, size, i, parts);
    start[axis] += size[axis];
  }
}

void SparseConcatShape(ShapeContext& c) {
  const int parts = c.num_inputs() / 3;
  int64_t rank = kUnknownDim;
  for (int i = 0; i < parts; ++i) {
    rank = MergeDims(rank, CheckSparseInput(c, i, parts).rank, "The ranks of all sparse tensors");
  }
  SetSparseOutput(c, rank);
}

void SparseConcatKernel(KernelContext& c) {
  const int parts = c.num_inputs() / 3;
  Dims whole = c.input(2 * parts).ToInts();
  const int axis =
      NormalizeAxis(c.attrs().GetInt("concat_dim"), static_cast<int>(whole.size()), "concat_dim");
  int64_t count = 0;
  for (int i = 0; i < parts; ++i) count += c.input(i).dim(0);
  Tensor indices(DType::kInt64, {count, c.input(0).dim(1)});
  Tensor values(c.output_type(1), {count});
  auto* index = indices.mutable_data<int64_t>();
  std::byte* value = values.mutable_data();
  int64_t offset = 0;
  for (int i = 0; i < parts; ++i) {
    const Dims dims = DenseShapeOf(c.input(2 * parts + i));
    whole[axis] = dims[axis];
    TL_REQUIRE(dims == whole, "Shapes may differ only on axis ", axis, ", but shapes[", i,
               "] = ", dims, " and shapes[0] = ", c.input(2 * parts).ToInts());
    const int64_t end = CheckedAdd(offset, dims[axis]);
    const Coordinates part(c.input(i));
    part.RequireInside(dims);
    for (size_t j = 0; j < part.count(); ++j, index += part.rank()) {
      std::ranges::copy(part[j], index);
      index[axis] += offset;
    }
    value = std::copy_n(c.input(parts + i).data(), c.input(parts + i).size_in_bytes(), value);
    offset = end;
  }
  whole[axis] = offset;
  SetInRowMajorOrder(c, indices, values);
  c.SetOutput(2, Tensor::IntVector(DType::kInt64, whole));
}

void SparseConcatGradient(GradientContext& c) {
  const int parts = c.num_inputs() / 3;
  for (int wanted = parts; wanted < 2 * parts; ++wanted) {
    if (!c.needs(wanted)) continue;
    Values inputs = c.inputs();
    for (int i = parts; i < 2 * parts; ++i) {
      inputs[i] = i == wanted ? PositionsOf(c.input(i))
                              : Emit("Fill", {ShapeOf(c.input(i)), IntScalar(-1)});
    }
    const Value moved = EmitAll("SparseConcat", inputs, c.attrs().Pick({"concat_dim"}))[1];
    c.Set(wanted, SumAtPositions(c.upstream(1), moved, c.input(wanted)));
  }
}

}  // namespace

void RegisterSparseLayoutOps(OpRegistry& registry) {
  const auto add = [&](const char* name, ShapeFunction shape, KernelFunction kernel,
                       GradientFunction gradient) {
    registry.Add(name).SetShape(shape).SetKernel(kernel).SetGradient(gradient);
  };
  add("SparseReorder", ReorderShape, ReorderKernel, MovedValuesGradient);
  add("SparseSlice", SparseSliceShape, SparseSliceKernel, MovedValuesGradient);
  add("SparseSplit", SparseSplitShape, SparseSplitKernel, MovedValuesGradient);
  add("SparseConcat", SparseConcatShape, SparseConcatKernel, SparseConcatGradient);
  registry.Add("SparseReshape")
      .SetShape(SparseReshapeShape)
      .SetKernel(SparseReshapeKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
