// Ops that join strings: across tensors, along axes, by segment, and into n-grams.
#include "base/checked_math.h"
#include "ops/string/strings.h"

namespace tensorloom {
namespace {

// Sets `output[index]` to `part(0)`, ..., `part(count - 1)` with separators between them.
template <class Part>
void SetJoined(Tensor& output, size_t index, size_t count, std::string_view separator, Part part) {
  std::string joined;
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) joined += separator;
    joined += part(i);
  }
  output.SetString(index, joined);
}

void JoinShape(ShapeContext& c) {
  Shape shape = Shape::Unknown();
  bool are_scalars = true;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.input(i).is_scalar()) continue;
    shape = MergeShapes(shape, c.input(i), "Inputs that are not scalars");
    are_scalars = false;
  }
  c.SetOutput(0, are_scalars ? Shape() : shape);
}

void JoinKernel(KernelContext& c) {
  const std::string& separator = c.attrs().GetString("separator");
  Tensor& output = c.Allocate(0);
  for (size_t i = 0; i < output.size(); ++i) {
    SetJoined(output, i, c.inputs().size(), separator, [&](size_t part) {
      const Tensor& input = c.inputs()[part];
      return StringsOf(input)[input.rank() == 0 ? 0 : i];
    });
  }
}

// In the order given, without negative ones.
Dims JoinedAxes(Dims axes, int rank) {
  for (int64_t& axis : axes) {
    axis = NormalizeAxis(axis, rank, "reduction_indices");
    TL_REQUIRE(std::find(axes.begin(), &axis, axis) == &axis, "Axis ", axis, " is given twice");
  }
  return axes;
}

bool Contains(const Dims& axes, int axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

void ReduceJoinShape(ShapeContext& c) {
  Shape shape = c.input(0);
  const bool keeps_dims = c.attrs().GetBool("keep_dims");
  const std::optional<Dims> given = c.IntValues(1);
  if (!given || !shape.has_rank()) {
    return c.SetOutput(0, Shape::UnknownOfRank(keeps_dims ? shape.rank() : -1));
  }
  const Dims axes = JoinedAxes(*given, shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (Contains(axes, axis)) shape = keeps_dims ? shape.WithDim(axis, 1) : shape.WithoutDim(axis);
  }
  c.SetOutput(0, shape);
}

// The offset of the `position`th element along those axes, of which the first varies fastest.
size_t OffsetAlong(const Dims& axes, const Dims& sizes, const Dims& strides, size_t position) {
  size_t offset = 0;
  for (const int64_t axis : axes) {
    const auto size = static_cast<size_t>(sizes[static_cast<size_t>(axis)]);
    offset += position % size * static_cast<size_t>(strides[static_cast<size_t>(axis)]);
    position /= size;
  }
  return offset;
}

void ReduceJoinKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  Tensor& output = c.Allocate(0);
  if (input.empty()) return;
  const Dims joined = JoinedAxes(c.input(1).ToInts(), input.rank());
  Dims kept;
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    if (!Contains(joined, axis)) kept.push_back(axis);
  }
  const Dims& sizes = input.shape().dims();
  const Dims strides = StridesOf(input.shape());
  const std::string& separator = c.attrs().GetString("separator");
  for (size_t i = 0; i < output.size(); ++i) {
    const auto first = StringsOf(input).subspan(OffsetAlong(kept, sizes, strides, i));
    SetJoined(output, i, input.size() / output.size(), separator,
              [&](size_t part) { return first[OffsetAlong(joined, sizes, strides, part)]; });
  }
}

void SegmentJoinShape(ShapeContext& c) {
  c.RequireScalar(2);
  const std::optional<int64_t> count = c.IntValue(2);
  TL_REQUIRE(count.value_or(0) >= 0, "num_segments must not be negative, but is ", *count);
  const int id_rank = c.input(1).rank();
  if (id_rank < 0) return;
  c.input(0).RequireRankAtLeast(id_rank, "inputs");
  MergeShapes(c.input(0).Slice(0, id_rank), c.input(1), "segment_ids and the start of inputs");
  c.SetOutput(0, c.input(0).Slice(id_rank).WithNewDim(0, count.value_or(kUnknownDim)));
}

void SegmentJoinKernel(KernelContext& c) {
  Tensor& output = c.Allocate(0);
  const Dims ids = c.input(1).ToInts();
  const std::string& separator = c.attrs().GetString("separator");
  const size_t width = ids.empty() ? 0 : c.input(0).size() / ids.size();
  std::vector<std::string> joined(output.size());
  const std::string_view* text = StringsOf(c.input(0)).data();
  for (const int64_t id : ids) {
    TL_REQUIRE(InRange(id, output.dim(0)), "Segment id ", id, " is not in [0, ", output.dim(0),
               ")");
    for (auto& result : std::span(joined).subspan(static_cast<size_t>(id) * width, width)) {
      // As in TensorFlow, empty strings at the start get no separator.
      if (!result.empty()) result += separator;
      result += *text++;
    }
  }
  for (size_t i = 0; i < joined.size(); ++i) output.SetString(i, joined[i]);
}

// A run of n-grams of one width, over a row with `pad` tokens added at each end.
struct NGramRun {
  std::span<const std::string_view> row;
  int64_t width;
  int64_t pad;

  int64_t count() const { return std::max<int64_t>(0, std::ssize(row) + 2 * pad - width + 1); }
};

void NGramsShape(ShapeContext& c) {
  c.InputWithRank(0, 1);
  for (const int64_t width : c.attrs().GetInts("ngram_widths")) {
    TL_REQUIRE(width > 0 && width <= INT32_MAX, "ngram_widths must be positive, but has ", width);
  }
  TL_REQUIRE(c.attrs().GetInt("pad_width") <= INT32_MAX, "pad_width is too large");
  c.SetOutput(0, {kUnknownDim});
  c.SetOutput(1, c.InputWithRank(1, 1));
}

void AppendRuns(const Attrs& attrs, std::span<const std::string_view> row,
                std::vector<NGramRun>& runs) {
  const int64_t pad = attrs.GetInt("pad_width");
  const size_t num_earlier = runs.size();
  for (const int64_t width : attrs.GetInts("ngram_widths")) {
    const NGramRun run{row, width, pad < 0 ? width - 1 : std::min(pad, width - 1)};
    if (run.count() > 0) runs.push_back(run);
  }
  if (runs.size() == num_earlier && !row.empty() && attrs.GetBool("preserve_short_sequences")) {
    TL_REQUIRE(pad >= 0, "pad_width must not be negative with preserve_short_sequences");
    runs.push_back({row, std::ssize(row) + 2 * pad, pad});
  }
}

void NGramsKernel(KernelContext& c) {
  constexpr int64_t kMaxTokens = int64_t{1} << 28;
  const auto data = StringsOf(c.input(0));
  const Dims splits = c.input(1).ToInts();
  if (!splits.empty()) RequireRowSplits(splits, data.size());
  std::vector<NGramRun> runs;
  Dims output_splits(splits.size(), 0);
  int64_t total = 0;
  int64_t num_tokens = 0;
  for (size_t i = 1; i < splits.size() && !data.empty(); ++i) {
    const size_t num_earlier = runs.size();
    AppendRuns(c.attrs(), {data.data() + splits[i - 1], data.data() + splits[i]}, runs);
    for (const NGramRun& run : std::span(runs).subspan(num_earlier)) {
      total += run.count();
      num_tokens = CheckedAdd(num_tokens, CheckedMul(run.count(), run.width));
    }
    output_splits[i] = total;
  }
  if (num_tokens > kMaxTokens) {
    Fail(Code::kResourceExhausted, "The n-grams would hold ", num_tokens, " tokens");
  }
  const std::string& separator = c.attrs().GetString("separator");
  const std::string_view left = c.attrs().GetString("left_pad");
  const std::string_view right = c.attrs().GetString("right_pad");
  Tensor& output = c.Allocate(0, {total});
  size_t index = 0;
  for (const NGramRun& run : runs) {
    for (int64_t start = -run.pad; start < run.count() - run.pad; ++start) {
      SetJoined(output, index++, static_cast<size_t>(run.width), separator, [&](size_t part) {
        const int64_t at = start + static_cast<int64_t>(part);
        if (at < 0) return left;
        return at < std::ssize(run.row) ? run.row[static_cast<size_t>(at)] : right;
      });
    }
  }
  c.SetOutput(1, Tensor::IntVector(c.output_type(1), output_splits));
}

}  // namespace

void RegisterStringJoinOps(OpRegistry& registry) {
  AddStringOp(registry, "StringJoin", JoinShape, JoinKernel);
  AddStringOp(registry, "ReduceJoin", ReduceJoinShape, ReduceJoinKernel);
  AddStringOp(registry, "UnsortedSegmentJoin", SegmentJoinShape, SegmentJoinKernel);
  AddStringOp(registry, "StringNGrams", NGramsShape, NGramsKernel);
}

}  // namespace tensorloom
