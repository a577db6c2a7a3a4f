// Ops on tensors whose last axis holds sets. Dense and sparse operands alike are read as a list of
// members, each with the coordinates of its set.
#include "ops/array/gather.h"
#include "ops/sparse/sparse_tensor.h"

namespace tensorloom {
namespace {

struct Members {
  // The last column means nothing.
  Tensor indices;
  Tensor values;
  // The shape of the tensor of sets.
  Shape sets;
};

Members SparseMembers(const KernelContext& c, int first) {
  const Dims dims = DenseShapeOf(c.input(first + 2));
  const Coordinates indices(c.input(first));
  indices.RequireInside(dims);
  if (c.attrs().GetBool("validate_indices")) indices.RequireIncreasing();
  return {c.input(first), c.input(first + 1), Shape(dims).WithoutDim(-1)};
}

Members DenseMembers(const Tensor& dense) {
  const int64_t count = dense.shape().num_elements();
  Tensor indices(DType::kInt64, {count, dense.rank()});
  auto* to = indices.mutable_data<int64_t>();
  for (int64_t i = 0; i < count; ++i, to += dense.rank()) {
    int64_t rest = i;
    for (int axis = dense.rank(); axis-- > 0; rest /= dense.dim(axis))
      to[axis] = rest % dense.dim(axis);
  }
  return {indices, dense.Reshaped({count}), dense.shape().WithoutDim(-1)};
}

// Integers that compare as the values do.
Dims SortKeys(const Tensor& values) {
  if (values.dtype() != DType::kString) return values.ToInts();
  const std::span texts = values.values<std::string_view>();
  std::vector<std::string_view> sorted(texts.begin(), texts.end());
  std::make_heap(sorted.begin(), sorted.end());
  std::sort_heap(sorted.begin(), sorted.end());
  Dims keys;
  for (const std::string_view text : texts) {
    keys.push_back(std::lower_bound(sorted.begin(), sorted.end(), text) - sorted.begin());
  }
  return keys;
}

// Which members of two sets a result has.
struct SetOperation {
  bool keeps_first_only = true;
  bool keeps_second_only = true;
  bool keeps_common = true;
};

SetOperation SetOperationOf(const Attrs& attrs) {
  const std::string& name = attrs.GetString("set_operation");
  if (name == "a-b") return {.keeps_second_only = false, .keeps_common = false};
  if (name == "b-a") return {.keeps_first_only = false, .keeps_common = false};
  if (name == "intersection") return {.keeps_first_only = false, .keeps_second_only = false};
  TL_REQUIRE(name == "union", "set_operation must be a-b, b-a, intersection or union, but is '",
             name, "'");
  return {};
}

// The result's members in order, with each one's place in its set as the last coordinate.
Members Combine(const Members& a, const Members& b, SetOperation operation) {
  Tensor keyed = JoinRows(a.indices, b.indices);
  const Tensor values = JoinRows(a.values, b.values);
  const auto rank = static_cast<size_t>(keyed.dim(1));
  const Dims keys = SortKeys(values);
  for (size_t i = 0; i < keys.size(); ++i)
    keyed.mutable_data<int64_t>()[(i + 1) * rank - 1] = keys[i];

  const Coordinates members(keyed);
  const std::vector<uint32_t> order = members.SortedOrder();
  std::vector<uint32_t> kept;
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && std::ranges::equal(members[order[end]], members[order[first]]))
      ++end;
    const bool is_in_a = order[first] < a.values.size();
    const bool is_in_b = order[end - 1] >= a.values.size();
    const bool keeps_alone = is_in_a ? operation.keeps_first_only : operation.keeps_second_only;
    if (is_in_a && is_in_b ? operation.keeps_common : keeps_alone) kept.push_back(order[first]);
  }

  Tensor indices = TakeRows(keyed, kept);
  auto* index = indices.mutable_data<int64_t>();
  for (size_t i = 0; i < kept.size(); ++i, index += rank) {
    const bool continues = i > 0 && std::equal(index, index + rank - 1, index - rank);
    index[rank - 1] = continues ? index[-1] + 1 : 0;
  }
  return {indices, TakeRows(values, kept), a.sets};
}

// The shape of the tensor of sets that starts at that input.
Shape SetsShape(const ShapeContext& c, int first, bool is_sparse) {
  if (is_sparse) CheckSparseInput(c, first);
  const Shape shape = is_sparse ? c.ShapeValue(first + 2) : c.input(first);
  shape.RequireRankAtLeast(2, "A tensor of sets");
  return shape.WithoutDim(-1);
}

// A dense operand is one input and a sparse one three, and a dense one never comes second to a
// sparse one.
void SetOperationShape(ShapeContext& c) {
  SetOperationOf(c.attrs());
  const int count = c.num_inputs();
  const Shape sets =
      MergeShapes(SetsShape(c, 0, count == 6), SetsShape(c, count == 6 ? 3 : 1, count > 2),
                  "Both tensors of sets, apart from their last axes,");
  SetSparseOutput(c, AddDims(sets.rank(), 1));
}

void SetOperationKernel(KernelContext& c) {
  const int count = c.num_inputs();
  const Members a = count == 6 ? SparseMembers(c, 0) : DenseMembers(c.input(0));
  const Members b = count > 2 ? SparseMembers(c, count - 3) : DenseMembers(c.input(1));
  const Members result = Combine(a, b, SetOperationOf(c.attrs()));
  const Coordinates indices(result.indices);
  int64_t largest = 0;
  for (size_t i = 0; i < indices.count(); ++i) largest = std::max(largest, indices[i].back() + 1);
  c.SetOutput(0, result.indices);
  c.SetOutput(1, result.values);
  c.SetOutput(2, Tensor::IntVector(DType::kInt64, result.sets.Concat({largest}).dims()));
}

void SetSizeShape(ShapeContext& c) { c.SetOutput(0, SetsShape(c, 0, true)); }

void SetSizeKernel(KernelContext& c) {
  const Members members = SparseMembers(c, 0);
  const Members none{TakeRows(members.indices, {}), TakeRows(members.values, {}), members.sets};
  auto* sizes = c.AllocateZeros(0).mutable_data<int32_t>();
  const Coordinates distinct(Combine(members, none, {}).indices);
  for (const uint32_t set : distinct.Offsets(StridesOf(members.sets))) ++sizes[set];
}

}  // namespace

void RegisterSetOps(OpRegistry& registry) {
  for (const char* operands : {"DenseToDense", "DenseToSparse", "SparseToSparse"}) {
    registry.Add(StrCat(operands, "SetOperation"))
        .SetShape(SetOperationShape)
        .SetKernel(SetOperationKernel)
        .SetNotDifferentiable();
  }
  registry.Add("SetSize").SetShape(SetSizeShape).SetKernel(SetSizeKernel).SetNotDifferentiable();
}

}  // namespace tensorloom
