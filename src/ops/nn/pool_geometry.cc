// Checks a pooling window, over pixels or over channels.
#include "ops/nn/pool_geometry.h"

#include <algorithm>

namespace tensorloom {

PoolGeometry::PoolGeometry(const Attrs& attrs)
    : PoolGeometry(attrs, attrs.GetInts("ksize"), attrs.GetInts("strides")) {}

PoolGeometry::PoolGeometry(const Attrs& attrs, const Dims& ksize, const Dims& strides)
    : window(attrs, strides),
      taps(window.format.SpatialEntries(ksize, "ksize")),
      channel_taps(ksize[window.format.channel_axis()]) {
  for (size_t i = 0; i < taps.size(); ++i) {
    const int64_t pad = std::max(window.pad_before[i], window.pad_after[i]);
    TL_REQUIRE(pad < taps[i], "The padding ", pad, " must be smaller than the window size ",
               taps[i]);
    TL_REQUIRE(!pools_channels() || taps[i] == 1,
               "ksize must cover either channels or pixels, not both, but is ", ksize);
  }
  TL_REQUIRE(!pools_channels() || strides[window.format.channel_axis()] == channel_taps,
             "A window over channels must move by its own size, but ksize is ", ksize,
             " and strides is ", strides);
}

Shape PoolGeometry::OutputShape(const Shape& input) const {
  const int axis = window.format.channel_axis();
  const int64_t channels = input.dim(axis);
  if (!pools_channels()) return window.OutputShape(input, taps, channels);
  if (channels == kUnknownDim) return input;
  TL_REQUIRE(channels % channel_taps == 0, "The input's ", channels,
             " channels are not a multiple of the window size ", channel_taps);
  return input.WithDim(axis, channels / channel_taps);
}

Window PoolGeometry::Resolve(const Shape& input) const {
  if (pools_channels()) {
    Window row;
    row.batch = static_cast<size_t>(input.num_elements() / channel_taps);
    row.axes.back().input = row.axes.back().taps = static_cast<int>(channel_taps);
    return row;
  }
  // Every SAME window of twice the input's size covers all of it, so larger ones can be cut to
  // that.
  Dims useful_taps = taps;
  for (int i = 0; window.padding == Padding::kSame && i < window.format.spatial_rank(); ++i) {
    useful_taps[i] = std::min(taps[i], 2 * input.dim(window.format.spatial_axis(i)));
  }
  return window.Resolve(input, useful_taps);
}

PoolGeometry PoolGeometryOf(const KernelContext& c) {
  if (!HasWindowInputs(c.op_name())) return c.State<PoolGeometry>();
  return {c.attrs(), c.input(c.num_inputs() - 2).ToInts(), c.input(c.num_inputs() - 1).ToInts()};
}

size_t ArgmaxPeriod(const KernelContext& c) {
  const Tensor& input = c.input(0);
  if (c.attrs().GetBool("include_batch_in_index")) return input.size();
  return input.size() / static_cast<size_t>(input.dim(0));
}

}  // namespace tensorloom
