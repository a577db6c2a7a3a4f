// Checks a window's attributes, and works out output sizes and padding as TensorFlow does.
#include "ops/nn/window_geometry.h"

#include <algorithm>

#include "base/checked_math.h"
#include "ops/array/strided_read.h"

namespace tensorloom {
namespace {

Dims MoveEntry(Dims list, int from, int to) {
  const int64_t entry = list[from];
  list.EraseAt(from);
  list.InsertAt(to, entry);
  return list;
}

Tensor MoveAxis(const Tensor& tensor, int from, int to) {
  const Dims dims = MoveEntry(tensor.shape().dims(), from, to);
  return ReadStrided(tensor, 0, dims, MoveEntry(StridesOf(tensor.shape()), from, to), Shape(dims));
}

Padding ParsePadding(const std::string& name) {
  if (name == "SAME") return Padding::kSame;
  return name == "EXPLICIT" ? Padding::kExplicit : Padding::kValid;
}

void ReadExplicitPaddings(const Dims& pads, WindowGeometry& geometry) {
  const ImageFormat& format = geometry.format;
  TL_REQUIRE(static_cast<int>(pads.size()) == 2 * format.rank(), "explicit_paddings must have ",
             2 * format.rank(), " entries, but is ", pads);
  for (int i = 0; i < 2 * format.rank(); ++i) {
    TL_REQUIRE(pads[i] >= 0, "explicit_paddings must not be negative, but is ", pads);
    TL_REQUIRE(pads[i] == 0 || (i / 2 != 0 && i / 2 != format.channel_axis()),
               "explicit_paddings must be 0 for the batch and the channels, but is ", pads);
  }
  for (int i = 0; i < format.spatial_rank(); ++i) {
    geometry.pad_before[i] = pads[2 * format.spatial_axis(i)];
    geometry.pad_after[i] = pads[2 * format.spatial_axis(i) + 1];
  }
}

// The distance that a window covers along spatial axis `i`.
int64_t Extent(const WindowGeometry& geometry, int i, int64_t taps) {
  return CheckedAdd(CheckedMul(taps - 1, geometry.dilations[i]), 1);
}

int64_t OutputSize(const WindowGeometry& geometry, int i, int64_t input, int64_t taps) {
  if (input == kUnknownDim) return kUnknownDim;
  const int64_t stride = geometry.strides[i];
  if (geometry.padding == Padding::kSame) return CeilDiv(input, stride);
  if (taps == kUnknownDim) return kUnknownDim;
  const int64_t padded =
      CheckedAdd(input, CheckedAdd(geometry.pad_before[i], geometry.pad_after[i]));
  const int64_t extent = Extent(geometry, i, taps);
  // Rounding towards zero makes the output empty when the window is only a little too large.
  const int64_t output = (CheckedAdd(padded, stride) - extent) / stride;
  TL_REQUIRE(output >= 0, "Computed output size would be negative: a window of size ", extent,
             " does not fit the size ", padded, " of dimension ", geometry.format.spatial_axis(i));
  return output;
}

}  // namespace

ImageFormat::ImageFormat(const Attrs& attrs) {
  const std::string_view name = attrs.GetStringOr("data_format", "NHWC");
  if (name.starts_with("CHANNELS_")) {
    const Dims& strides = attrs.GetInts("strides");
    TL_REQUIRE(strides.size() >= 3 && strides.size() <= 5,
               "strides must have 3, 4 or 5 entries, but is ", strides);
    channels_first_ = name == "CHANNELS_FIRST";
    rank_ = static_cast<int>(strides.size());
    return;
  }
  channels_first_ = name == "NCHW" || name == "NCDHW";
  if (!channels_first_ && name != "NHWC" && name != "NDHWC") {
    Fail(Code::kUnimplemented, "The data_format ", name, " is not supported");
  }
  rank_ = static_cast<int>(name.size());
}

Dims ImageFormat::SpatialEntries(const Dims& list, std::string_view what) const {
  TL_REQUIRE(static_cast<int>(list.size()) == rank_, what, " must have ", rank_,
             " entries, but is ", list);
  for (const int64_t entry : list) {
    TL_REQUIRE(entry > 0 && entry <= INT32_MAX, what, " must hold positive int32 values, but is ",
               list);
  }
  TL_REQUIRE(list[0] == 1, what, " must be 1 for the batch, but is ", list);
  return Dims(std::span(list.data() + spatial_axis(0), spatial_rank()));
}

Shape ImageFormat::ToChannelsLast(const Shape& shape) const {
  return channels_first_ ? Shape(MoveEntry(shape.dims(), 1, rank_ - 1)) : shape;
}

Tensor ImageFormat::ToChannelsLast(const Tensor& images) const {
  if (!channels_first_) return images;
  return MoveAxis(images, 1, rank_ - 1);
}

Tensor ImageFormat::FromChannelsLast(const Tensor& images) const {
  if (!channels_first_) return images;
  return MoveAxis(images, rank_ - 1, 1);
}

WindowGeometry::WindowGeometry(const Attrs& attrs, const Dims& all_strides)
    : format(attrs),
      padding(ParsePadding(attrs.GetString("padding"))),
      strides(format.SpatialEntries(all_strides, "strides")),
      dilations(strides.size(), 1),
      pad_before(strides.size(), 0),
      pad_after(strides.size(), 0) {
  for (const char* name : {"dilations", "rates"}) {
    if (!attrs.Has(name) || attrs.GetInts(name).empty()) continue;
    const Dims& all = attrs.GetInts(name);
    dilations = format.SpatialEntries(all, name);
    TL_REQUIRE(all[format.channel_axis()] == 1, name, " must be 1 for the channels, but is ", all);
  }
  if (padding == Padding::kExplicit) {
    ReadExplicitPaddings(attrs.GetInts("explicit_paddings"), *this);
  } else if (attrs.Has("explicit_paddings")) {
    const Dims& pads = attrs.GetInts("explicit_paddings");
    TL_REQUIRE(pads.empty(), "explicit_paddings must be empty unless padding is EXPLICIT, but is ",
               pads);
  }
}

Shape WindowGeometry::OutputShape(const Shape& input, const Dims& taps,
                                  int64_t output_channels) const {
  Dims dims = input.dims();
  dims[format.channel_axis()] = output_channels;
  for (int i = 0; i < format.spatial_rank(); ++i) {
    int64_t& size = dims[format.spatial_axis(i)];
    size = OutputSize(*this, i, size, taps[i]);
  }
  return Shape(std::move(dims));
}

Window WindowGeometry::Resolve(const Shape& input, const Dims& taps) const {
  Window window;
  window.batch = static_cast<size_t>(input.dim(0));
  for (int i = 0; i < format.spatial_rank(); ++i) {
    const int64_t size = input.dim(format.spatial_axis(i));
    const int64_t output = OutputSize(*this, i, size, taps[i]);
    // From the first window's first tap to the last window's last.
    const int64_t reach = CheckedAdd(CheckedMul(output - 1, strides[i]), Extent(*this, i, taps[i]));
    const int64_t before =
        padding == Padding::kSame ? std::max<int64_t>(reach - size, 0) / 2 : pad_before[i];
    const int64_t padded = std::max(reach, before + size);
    TL_REQUIRE(padded <= INT32_MAX, "Dimension ", format.spatial_axis(i),
               " is too large once padded: ", padded);
    window.axes[window.axes.size() - format.spatial_rank() + i] = {
        .input = static_cast<int>(size),
        .output = static_cast<int>(output),
        .taps = static_cast<int>(taps[i]),
        .stride = static_cast<int>(strides[i]),
        .dilation = static_cast<int>(dilations[i]),
        .pad_before = static_cast<int>(before)};
  }
  return window;
}

}  // namespace tensorloom
