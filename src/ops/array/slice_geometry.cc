#include "ops/array/slice_geometry.h"

#include <bit>
#include <optional>

#include "framework/shape_context.h"

namespace tensorloom {
namespace {

using MaybeInt = std::optional<int64_t>;

uint32_t ReadMask(const Attrs& attrs, std::string_view name) {
  const int64_t mask = attrs.GetInt(name);
  TL_REQUIRE(mask == static_cast<int32_t>(mask), name, " = ", mask, " does not fit in int32");
  return static_cast<uint32_t>(mask);
}

MaybeInt EntryOf(const SliceVector& vector, size_t index) {
  const int64_t value = vector.values[index];
  return vector.is_partial && value == kUnknownValue ? MaybeInt() : value;
}

// Builds the geometry, taking the input's axes from first to last.
class GeometryBuilder {
 public:
  explicit GeometryBuilder(const Shape& input)
      : input_(input), steps_(input.is_known() ? StridesOf(input) : Dims(input.dims().size())) {}

  void AddNewAxis() { AddAxis(1, 0, 0); }

  void TakeWholeAxes(int count) {
    for (; count > 0; --count, ++axis_) AddAxis(input_.dims()[axis_], 1, steps_[axis_]);
  }

  // Picks one index, and leaves the axis out of the result.
  void TakeIndex(MaybeInt index) {
    const int64_t size = input_.dims()[axis_];
    if (index && size != kUnknownDim) {
      TL_REQUIRE(*index >= -size && *index < size, "slice index ", *index, " of dimension ", axis_,
                 " out of bounds for shape ", input_);
      geometry_.offset += (*index < 0 ? *index + size : *index) * steps_[axis_];
    }
    ++axis_;
  }

  void TakeRange(MaybeInt begin, MaybeInt end, MaybeInt stride) {
    const int64_t size = input_.dims()[axis_];
    const int64_t step = steps_[axis_++];
    if (size == 0) return AddAxis(0, 0, 0);
    if (size == kUnknownDim || !begin || !end || !stride) return AddAxis(kUnknownDim, 0, 0);
    // Going backwards, the ends lie in [-1, size - 1].
    const int64_t lowest = *stride > 0 ? 0 : -1;
    const auto clamp = [&](int64_t at) {
      return std::clamp(at < 0 ? at + size : at, lowest, size + lowest);
    };
    const int64_t first = clamp(*begin);
    const int64_t length = clamp(*end) - first;
    if (length == 0 || (length < 0) != (*stride < 0)) return AddAxis(0, 0, 0);
    geometry_.offset += first * step;
    AddAxis(length / *stride + (length % *stride != 0 ? 1 : 0), *stride, step);
  }

  SliceGeometry Finish() {
    TakeWholeAxes(input_.rank() - axis_);
    geometry_.shape = Shape(std::move(dims_));
    return std::move(geometry_);
  }

 private:
  void AddAxis(int64_t size, int64_t stride, int64_t step) {
    dims_.push_back(size);
    // A stride that is never taken may be too large to multiply.
    geometry_.strides.push_back(size > 1 ? stride * step : 0);
  }

  const Shape& input_;
  // Elements between neighbours along each axis of the input.
  const Dims steps_;
  int axis_ = 0;
  Dims dims_;
  SliceGeometry geometry_;
};

}  // namespace

SliceMasks::SliceMasks(const Attrs& attrs)
    : begin(ReadMask(attrs, "begin_mask")),
      end(ReadMask(attrs, "end_mask")),
      ellipsis(ReadMask(attrs, "ellipsis_mask")),
      new_axis(ReadMask(attrs, "new_axis_mask")),
      shrink_axis(ReadMask(attrs, "shrink_axis_mask")) {
  TL_REQUIRE(std::popcount(ellipsis) <= 1,
             "Multiple ellipses in slice spec not allowed: ellipsis_mask is ", ellipsis);
}

SliceGeometry ResolveSlice(const Shape& input, const SliceVector& begin, const SliceVector& end,
                           const SliceVector& strides, const SliceMasks& masks) {
  const size_t entries = strides.values.size();
  if (!input.has_rank()) return {.shape = Shape::Unknown(), .strides = {}};

  // An ellipsis outranks a new axis, which outranks a shrunk one.
  const uint32_t all_entries = (uint32_t{1} << entries) - 1;
  const int indexed_axes = std::popcount(all_entries & ~(masks.ellipsis | masks.new_axis));
  TL_REQUIRE(indexed_axes <= input.rank(), "Index out of range: the slice indexes ", indexed_axes,
             " dimensions, but the input has shape ", input);

  GeometryBuilder builder(input);
  for (size_t i = 0; i < entries; ++i) {
    const uint32_t bit = uint32_t{1} << i;
    const MaybeInt stride = EntryOf(strides, i);
    const bool is_forward = stride.value_or(1) > 0;
    if ((masks.ellipsis & bit) != 0) {
      builder.TakeWholeAxes(input.rank() - indexed_axes);
    } else if ((masks.new_axis & bit) != 0) {
      builder.AddNewAxis();
    } else if (stride == 0) {
      FailInvalid("strides[", i, "] must be non-zero");
    } else if ((masks.shrink_axis & bit) != 0) {
      TL_REQUIRE(is_forward, "strides[", i, "] = ", *stride, " must be positive, as that entry ",
                 "picks one index");
      builder.TakeIndex(EntryOf(begin, i));
    } else {
      builder.TakeRange(
          (masks.begin & bit) != 0 ? (is_forward ? INT64_MIN : INT64_MAX) : EntryOf(begin, i),
          (masks.end & bit) != 0 ? (is_forward ? INT64_MAX : INT64_MIN) : EntryOf(end, i), stride);
    }
  }
  return builder.Finish();
}

}  // namespace tensorloom
