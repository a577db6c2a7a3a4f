// Ragged tensors inside variants, which is how loops and lists carry them.
#include <algorithm>

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/ragged/row_splits.h"

namespace tensorloom {
namespace {

struct Ragged : Object {
  int64_t num_rows() const { return levels.empty() ? values.dim(0) : std::ssize(levels[0]) - 1; }

  // The row splits, outermost first.
  std::vector<Dims> levels;
  Tensor values;
};

Ref<Ragged> RowOf(const Ragged& whole, size_t row) {
  const Ref<Ragged> part = MakeRef<Ragged>();
  size_t begin = row;
  size_t end = row + 1;
  for (const Dims& splits : whole.levels) {
    if (&splits != whole.levels.data()) {
      Dims& own = part->levels.emplace_back();
      for (size_t i = begin; i <= end; ++i) own.push_back(splits[i] - splits[begin]);
    }
    begin = static_cast<size_t>(splits[begin]);
    end = static_cast<size_t>(splits[end]);
  }
  const Shape inner = whole.values.shape().Slice(1);
  part->values = whole.values.View(
      begin * static_cast<size_t>(inner.num_elements()),
      whole.levels.empty() ? inner : inner.WithNewDim(0, static_cast<int64_t>(end - begin)));
  return part;
}

void ToVariantShape(ShapeContext& c) {
  const int rank = c.num_inputs() - 1;
  TL_REQUIRE(!IsHandle(c.input_type(rank)), "The values cannot be of dtype ", c.input_type(rank));
  for (int i = 0; i < rank; ++i) c.InputWithRank(i, 1);
  const bool is_batch = c.attrs().GetBool("batched_input");
  if (rank > 0 || is_batch) c.input(rank).RequireRankAtLeast(1, "rt_dense_values");
  c.SetOutput(0, Shape::UnknownOfRank(is_batch ? 1 : 0));
}

void ToVariantKernel(KernelContext& c) {
  const Ref<Ragged> whole = MakeRef<Ragged>();
  whole->values = c.inputs().back();
  if (c.num_inputs() > 1) {
    whole->levels = CheckNestedSplits(c.inputs().first(c.num_inputs() - 1), whole->values);
  }
  if (!c.attrs().GetBool("batched_input")) {
    return c.SetOutput(0, Tensor::Handle(DType::kVariant, whole));
  }
  Tensor& rows = c.Allocate(0, {whole->num_rows()});
  for (size_t row = 0; row < rows.size(); ++row) rows.SetObject(row, RowOf(*whole, row));
}

void FromVariantShape(ShapeContext& c) {
  for (int i = 0; i + 1 < c.num_outputs(); ++i) c.SetOutput(i, {kUnknownDim});
}

// The parts' values one after the other, along their first axis or along a new one.
Tensor JoinValues(std::span<const Ragged* const> parts, DType dtype, bool stacks) {
  if (parts.empty()) return {dtype, {0}};
  const Shape inner = parts[0]->values.shape().Slice(stacks ? 0 : 1);
  int64_t count = 0;
  for (const Ragged* part : parts) {
    const Shape& shape = part->values.shape();
    MergeShapes(inner, shape.Slice(stacks ? 0 : 1), "The inner shapes of the ragged tensors");
    count = AddDims(count, stacks ? 1 : shape.dim(0));
  }
  Tensor joined(dtype, inner.WithNewDim(0, count));
  std::byte* to = joined.mutable_data();
  for (const Ragged* part : parts) {
    to = std::copy_n(part->values.data(), part->values.size_in_bytes(), to);
  }
  return joined;
}

// The splits of the parts when they are laid out in `shape`.
std::vector<Dims> JoinLevels(std::span<const Ragged* const> parts, const Shape& shape, int rank) {
  std::vector<Dims> levels(rank, Dims{0});
  for (int axis = 1; axis < shape.rank(); ++axis) {
    const size_t count = CheckedTensorSize(DType::kInt64, shape.Slice(0, axis));
    for (size_t i = 1; i <= count; ++i) {
      levels[axis - 1].push_back(MultiplyDims(static_cast<int64_t>(i), shape.dim(axis)));
    }
  }
  for (const Ragged* part : parts) {
    auto level = levels.begin() + shape.rank() - 1;
    level->push_back(AddDims(level->back(), part->num_rows()));
    for (const Dims& splits : part->levels) {
      const int64_t start = (++level)->back();
      for (size_t i = 1; i < splits.size(); ++i) level->push_back(AddDims(start, splits[i]));
    }
  }
  return levels;
}

void FromVariantKernel(KernelContext& c) {
  const Tensor& encoded = c.input(0);
  const int rank = c.num_outputs() - 1;
  const bool stacks = rank == 0 && encoded.rank() == 1;
  const int part_rank = stacks ? 0 : rank - encoded.rank();
  const int64_t declared = c.attrs().GetInt("input_ragged_rank");
  TL_REQUIRE(part_rank >= 0 && (declared < 0 || declared == part_rank), "output_ragged_rank is ",
             rank, ", which does not fit input_ragged_rank ", declared, " and the shape ",
             encoded.shape());
  std::vector<const Ragged*> parts;
  for (const Object* object : encoded.values<Object*>()) {
    const auto* part = parts.emplace_back(dynamic_cast<const Ragged*>(object));
    TL_REQUIRE(part != nullptr && std::ssize(part->levels) == part_rank &&
                   part->values.dtype() == c.output_type(rank) &&
                   (rank == 0 || part->values.rank() > 0),
               "Element ", parts.size() - 1, " is not a ragged ", c.output_type(rank),
               " tensor of ragged rank ", part_rank);
  }
  const bool is_single = encoded.rank() == 0;
  c.SetOutput(rank, is_single ? parts[0]->values : JoinValues(parts, c.output_type(rank), stacks));
  if (rank == 0) return;
  const auto levels = is_single ? parts[0]->levels : JoinLevels(parts, encoded.shape(), rank);
  for (int i = 0; i < rank; ++i) c.SetOutput(i, Tensor::IntVector(c.output_type(i), levels[i]));
}

}  // namespace

void RegisterRaggedVariantOps(OpRegistry& registry) {
  registry.Add("RaggedTensorToVariant").SetShape(ToVariantShape).SetKernel(ToVariantKernel);
  registry.Add("RaggedTensorFromVariant").SetShape(FromVariantShape).SetKernel(FromVariantKernel);
}

}  // namespace tensorloom
