// Ops that turn a ragged tensor into a sparse or a padded one.
#include "base/checked_math.h"
#include "compute/strided_copy.h"
#include "framework/kernel_context.h"
#include "ops/array/known_ints.h"
#include "ops/array/scatter.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/ragged/row_splits.h"

namespace tensorloom {
namespace {

int64_t LongestRow(const Dims& splits) {
  int64_t longest = 0;
  for (size_t i = 1; i < splits.size(); ++i) longest = std::max(longest, splits[i] - splits[i - 1]);
  return longest;
}

void ToSparseShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 1;
  for (int i = 0; i < levels; ++i) c.InputWithRank(i, 1);
  const Shape& values = c.input(levels);
  values.RequireRankAtLeast(1, "rt_dense_values");
  const int64_t rank = AddDims(values.rank(), levels);
  c.SetOutput(0, {values.num_elements(), rank});
  c.SetOutput(1, {values.num_elements()});
  c.SetOutput(2, {rank});
}

void ToSparseKernel(KernelContext& c) {
  const size_t levels = c.inputs().size() - 1;
  const Tensor& values = c.inputs().back();
  const std::vector<Dims> nested = CheckNestedSplits(c.inputs().first(levels), values);
  const Shape inner = values.shape().Slice(1);
  Dims dims{c.input(0).dim(0) - 1};
  for (const Dims& splits : nested) dims.push_back(LongestRow(splits));
  dims.append(inner.dims());
  c.SetOutput(1, values.Reshaped(c.output_shape(1)));
  c.SetOutput(2, Tensor::IntVector(DType::kInt64, dims));

  auto* to = c.Allocate(0).mutable_data<int64_t>();
  if (values.empty()) return;
  // At each level, the row that holds the current value. These only move forward.
  std::vector<size_t> rows(levels, 0);
  Dims index(dims.size(), 0);
  const int64_t inner_size = inner.num_elements();
  for (int64_t value = 0; value < values.dim(0); ++value) {
    int64_t child = value;
    for (size_t level = levels; level-- > 0;) {
      while (nested[level][rows[level] + 1] <= child) ++rows[level];
      index[level + 1] = child - nested[level][rows[level]];
      child = static_cast<int64_t>(rows[level]);
    }
    index[0] = child;
    for (int64_t i = 0; i < inner_size; ++i) {
      to = std::copy(index.begin(), index.end(), to);
      for (size_t axis = dims.size() - 1; axis > levels && ++index[axis] == dims[axis]; --axis)
        index[axis] = 0;
    }
  }
}

void ToSparseGradient(GradientContext& c) {
  c.Set(c.num_inputs() - 1, ReshapeLike(c.upstream(1), c.inputs().back()));
}

// The attribute that says what each partition input of RaggedTensorToTensor holds.
struct PartitionTypes {
  explicit PartitionTypes(const Attrs& attrs) {
    const std::vector<std::string>& names = attrs.GetStrings("row_partition_types");
    TL_REQUIRE(static_cast<int64_t>(names.size()) == attrs.GetInt("num_row_partition_tensors"),
               "row_partition_types must have one name for each partition tensor");
    has_row_count = names[0] == "FIRST_DIM_SIZE";
    for (const std::string& name : std::span(names).subspan(has_row_count ? 1 : 0)) {
      TL_REQUIRE(name == "ROW_SPLITS" || name == "VALUE_ROWIDS", "Cannot partition rows by '", name,
                 "'");
      is_splits.push_back(name == "ROW_SPLITS");
    }
    TL_REQUIRE(
        !is_splits.empty() && (has_row_count || is_splits[0]),
        "row_partition_types must start with ROW_SPLITS, or with FIRST_DIM_SIZE and another");
  }

  int levels() const { return static_cast<int>(is_splits.size()); }
  int input_of(int level) const { return 3 + level + (has_row_count ? 1 : 0); }

  bool has_row_count;
  SmallVector<bool, 8> is_splits;
};

// Sizes that are -1 in the input `shape` are left unknown, for the kernel to find.
void ToTensorShape(ShapeContext& c) {
  const auto& types = c.State<PartitionTypes>();
  if (types.has_row_count) c.RequireScalar(3);
  for (int level = 0; level < types.levels(); ++level) c.InputWithRank(types.input_of(level), 1);
  c.input(0).RequireRankAtMost(1, "shape");
  c.input(1).RequireRankAtLeast(1, "values");
  const Shape inner = c.input(1).Slice(1);
  TL_REQUIRE(BroadcastShapes(c.input(2), inner).IsCompatibleWith(inner), "default_value, of shape ",
             c.input(2), ", must broadcast to that of one value, ", inner);
  const Shape natural = Shape::UnknownOfRank(types.levels() + 1).Concat(inner);
  const KnownInts sizes(c, 0);
  if (c.input(0).rank() != 1 || sizes.size() == kUnknownDim) {
    TL_REQUIRE(!c.input(0).is_scalar() || sizes[0].value_or(-1) == -1, "A scalar shape must be -1");
    return c.SetOutput(0, natural);
  }
  Dims dims(static_cast<size_t>(sizes.size()));
  for (size_t i = 0; i < dims.size(); ++i) {
    dims[i] = sizes[i].value_or(kUnknownDim);
    TL_REQUIRE(dims[i] >= -1, "shape[", i, "] = ", dims[i], " must be -1 or more");
  }
  c.SetOutput(0, MergeShapes(Shape(std::move(dims)), natural, "The result and the ragged tensor"));
}

// One level of a ragged tensor: the row that each item lies in, in order.
Dims RowIdsOf(const Tensor& partition, bool is_splits, int64_t rows) {
  if (!is_splits) {
    Dims ids = partition.ToInts();
    TL_REQUIRE(
        ids.empty() || (std::is_sorted(ids.begin(), ids.end()) && ids[0] >= 0 && ids.back() < rows),
        "Row ids must be sorted and in [0, ", rows, ")");
    return ids;
  }
  const Dims splits = CheckRowSplits(partition);
  TL_REQUIRE(partition.dim(0) - 1 == rows, "There are splits for ", partition.dim(0) - 1,
             " rows, not ", rows);
  Dims ids(CheckedTensorSize(DType::kInt64, {splits.back()}));
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    std::fill(ids.begin() + splits[row], ids.begin() + splits[row + 1], row);
  }
  return ids;
}

// Each item's place within its row.
Dims PlacesInRows(const Dims& ids) {
  Dims places(ids.size(), 0);
  for (size_t i = 1; i < ids.size(); ++i) places[i] = ids[i] == ids[i - 1] ? places[i - 1] + 1 : 0;
  return places;
}

void ToTensorKernel(KernelContext& c) {
  const auto& types = c.State<PartitionTypes>();
  const Tensor& values = c.input(1);
  Dims dims = c.output_shape(0).dims();
  int64_t rows =
      types.has_row_count ? c.input(3).ToInt("The number of rows") : c.input(3).dim(0) - 1;
  TL_REQUIRE(rows >= 0, "The number of rows, ", rows, ", must not be negative");
  if (dims[0] == kUnknownDim) dims[0] = rows;
  // Where each item of the current level goes in the result; -1 if it is cut off.
  Dims targets;
  for (int level = 0; level < types.levels(); ++level) {
    const Dims ids = RowIdsOf(c.input(types.input_of(level)), types.is_splits[level], rows);
    Dims places = PlacesInRows(ids);
    int64_t& width = dims[level + 1];
    if (width == kUnknownDim)
      width = places.empty() ? 0 : *std::max_element(places.begin(), places.end()) + 1;
    for (size_t i = 0; i < ids.size(); ++i) {
      const int64_t parent = level == 0 ? ids[i] : targets[static_cast<size_t>(ids[i])];
      const bool is_cut = parent < 0 || (level == 0 && parent >= dims[0]) || places[i] >= width;
      places[i] = is_cut ? -1 : CheckedAdd(CheckedMul(parent, width), places[i]);
    }
    targets = std::move(places);
    rows = static_cast<int64_t>(targets.size());
  }
  TL_REQUIRE(rows == values.dim(0), "The partitions cover ", rows, " values, but there are ",
             values.dim(0));

  Tensor& result = c.Allocate(0, Shape(dims));
  if (result.empty()) return;
  StridedCopy(result.element_size(), dims, c.input(2).data(),
              BroadcastStrides(c.input(2).shape(), result.rank()), result.mutable_data(),
              StridesOf(result.shape()));
  static_assert(static_cast<uint32_t>(-1) == kSkippedRow);
  ScatterRows(ScatterMode::kUpdate, std::vector<uint32_t>(targets.begin(), targets.end()), values,
              result);
}

void ToTensorGradient(GradientContext& c) {
  Values inputs = c.inputs();
  inputs[1] = PositionsOf(c.input(1));
  inputs[2] = IntScalar(-1);
  const Value positions =
      Emit("RaggedTensorToTensor", inputs, c.attrs().Pick({"row_partition_types"}));
  if (c.needs(1)) c.Set(1, SumAtPositions(c.upstream(), positions, c.input(1)));
  if (!c.needs(2)) return;
  const Value is_default = Emit("Less", {positions, IntScalar(0)});
  c.Set(2, Unbroadcast(Emit("SelectV2", {is_default, c.upstream(), ScalarLike(c.input(2), 0)}),
                       c.input(2)));
}

}  // namespace

void RegisterRaggedConversionOps(OpRegistry& registry) {
  registry.Add("RaggedTensorToSparse")
      .SetShape(ToSparseShape)
      .SetKernel(ToSparseKernel)
      .SetGradient(ToSparseGradient);
  registry.Add("RaggedTensorToTensor")
      .SetShape(ToTensorShape)
      .SetKernel(ToTensorKernel)
      .SetGradient(ToTensorGradient);
}

}  // namespace tensorloom
