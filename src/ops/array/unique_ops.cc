// Ops that find the distinct elements of a vector, or the distinct slices along an axis, or the
// elements that another vector lacks.
#include <bit>

#include "compute/gather.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/gather.h"
#include "ops/array/group_rows.h"
#include "ops/array/strided_read.h"
#include "ops/array/unique_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

// Equal for equal values.
template <class T>
uint64_t HashBits(T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return std::hash<std::string_view>()(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    // Adding zero turns -0 into 0.
    return std::bit_cast<uint64_t>(static_cast<double>(value) + 0.0);
  } else {
    return value;
  }
}

template <class T>
std::vector<uint32_t> GroupTypedRows(const Tensor& keys, std::span<uint32_t> groups) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const size_t length = keys.size_in_bytes() / sizeof(T) / groups.size();
  const T* data = keys.data<T>();
  // An open-addressed table, at most half full, of group numbers plus one.
  const int bits = std::bit_width(groups.size()) + 1;
  Tensor table = Tensor::Zeros(DType::kUInt32, {int64_t{1} << bits});
  const std::span<uint32_t> slots = table.mutable_values<uint32_t>();

  std::vector<uint32_t> firsts;
  for (uint32_t row = 0; row < groups.size(); ++row) {
    const T* key = data + row * length;
    const auto equals = [&](const T* other) {
      for (size_t i = 0; i < length; ++i) {
        if (key[i] != other[i]) return false;
      }
      return true;
    };
    uint64_t hash = 0;
    for (size_t i = 0; i < length; ++i)
      hash = (std::rotl(hash, 31) ^ HashBits(key[i])) * kGoldenRatio;
    auto at = static_cast<size_t>(hash >> (64 - bits));
    while (slots[at] != 0 && !equals(data + firsts[slots[at] - 1] * length)) {
      at = (at + 1) & (slots.size() - 1);
    }
    if (slots[at] != 0) {
      groups[row] = slots[at] - 1;
      continue;
    }
    groups[row] = firsts.size();
    firsts.push_back(row);
    // A row with a NaN equals none, and would only lengthen the search for the next like it.
    if (!std::is_floating_point_v<T> || equals(key)) slots[at] = firsts.size();
  }
  return firsts;
}

// Absent while unknown. With no axis input, or an empty one, `x` must be a vector.
std::optional<int> UniqueAxis(const ShapeContext& c) {
  const int64_t count = c.num_inputs() == 1 ? 0 : c.InputWithRank(1, 1).dim(0);
  TL_REQUIRE(count <= 1, "axis must have at most one element, but has ", count);
  if (count == 0) {
    c.InputWithRank(0, 1);
    return 0;
  }
  if (c.value(1) == nullptr || !c.input(0).has_rank()) return std::nullopt;
  return NormalizeAxis(c.value(1)->ToInt("axis"), c.input(0).rank());
}

void UniqueShape(ShapeContext& c) {
  const std::optional<int> axis = UniqueAxis(c);
  const Shape x = axis && !c.input(0).has_rank() ? Shape{kUnknownDim} : c.input(0);
  c.SetOutput(0, axis ? x.WithDim(*axis, kUnknownDim) : Shape::UnknownOfRank(x.rank()));
  c.SetOutput(1, {axis ? x.dim(*axis) : kUnknownDim});
  if (c.num_outputs() == 3) c.SetOutput(2, {kUnknownDim});
}

void UniqueKernel(KernelContext& c) {
  const Tensor& x = c.input(0);
  const int axis = x.rank() == 1 ? 0 : NormalizeAxis(c.input(1).ToInt("axis"), x.rank());
  const int64_t outer = x.shape().Slice(0, axis).num_elements();
  const int64_t rows = x.dim(axis);
  const int64_t inner = x.shape().Slice(axis + 1).num_elements();
  const Dims key_dims{rows, outer, inner};
  const Tensor keys = ReadStrided(x, 0, key_dims, {inner, rows * inner, 1}, Shape(key_dims));

  Tensor groups(DType::kInt32, {rows});
  const std::vector<uint32_t> firsts = GroupRows(keys, groups.mutable_values<uint32_t>());
  const auto count = static_cast<int64_t>(firsts.size());
  Tensor& y = c.Allocate(0, x.shape().WithDim(axis, count));
  if (!y.empty()) {
    GatherSlices({.outer = static_cast<size_t>(outer),
                  .limit = groups.size(),
                  .count = firsts.size(),
                  .slice_bytes = static_cast<size_t>(inner) * x.element_size()},
                 x.data(), firsts.data(), y.mutable_data());
  }
  c.SetOutput(1, Cast(groups, c.output_type(1)));
  if (c.num_outputs() == 3) {
    Tensor counts = Tensor::Zeros(DType::kInt32, {count});
    auto* tally = counts.mutable_data<int32_t>();
    for (const uint32_t group : groups.values<uint32_t>()) ++tally[group];
    c.SetOutput(2, Cast(counts, c.output_type(2)));
  }
}

void ListDiffShape(ShapeContext& c) {
  for (int i = 0; i < 2; ++i) {
    c.InputWithRank(i, 1);
    c.SetOutput(i, {kUnknownDim});
  }
}

// Groups y and x as one list. An element of x is kept if its group does not begin in y.
void ListDiffKernel(KernelContext& c) {
  const Tensor& x = c.input(0);
  const Tensor& y = c.input(1);
  const Tensor both = JoinRows(y, x);
  std::vector<uint32_t> groups(both.size());
  const std::vector<uint32_t> firsts = GroupRows(both, groups);
  std::vector<uint32_t> kept;
  for (uint32_t i = 0; i < x.size(); ++i) {
    if (firsts[groups[y.size() + i]] >= y.size()) kept.push_back(i);
  }
  c.SetOutput(0, TakeRows(x, kept));
  c.SetOutput(1, Cast(Tensor::FromValues<uint32_t>({static_cast<int64_t>(kept.size())}, kept),
                      c.output_type(1)));
}

}  // namespace

std::vector<uint32_t> GroupRows(const Tensor& keys, std::span<uint32_t> groups) {
  if (groups.empty()) return {};
  switch (keys.dtype()) {
    case DType::kString:
      return GroupTypedRows<std::string_view>(keys, groups);
    case DType::kFloat16:
    case DType::kBFloat16:
      return GroupTypedRows<float>(Cast(keys, DType::kFloat32), groups);
    case DType::kFloat32:
    case DType::kComplex64:
      return GroupTypedRows<float>(keys, groups);
    case DType::kFloat64:
    case DType::kComplex128:
      return GroupTypedRows<double>(keys, groups);
    case DType::kInt64:
    case DType::kUInt64:
      return GroupTypedRows<uint64_t>(keys, groups);
    default:
      return GroupTypedRows<uint32_t>(Cast(keys, DType::kInt32), groups);
  }
}

void RegisterUniqueOps(OpRegistry& registry) {
  registry.Add("Unique").SetShape(UniqueShape).SetKernel(UniqueKernel).SetGpu(kGpuUnique);
  for (const char* name : {"UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2"}) {
    registry.Add(name).SetShape(UniqueShape).SetKernel(UniqueKernel);
  }
  registry.Add("ListDiff").SetShape(ListDiffShape).SetKernel(ListDiffKernel);
}

}  // namespace tensorloom
