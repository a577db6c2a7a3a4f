// The geometry of ops that slide a window over images or volumes, from their attributes: one
// routine behind their shape functions, kernels and gradients.
#pragma once

#include <string_view>

#include "compute/window.h"
#include "framework/attrs.h"
#include "tensor/tensor.h"

namespace tensorloom {

// The `data_format` attribute: NHWC, NCHW, NDHWC or NCDHW, or `Conv`'s CHANNELS_FIRST or
// CHANNELS_LAST. An op without it has NHWC.
class ImageFormat {
 public:
  explicit ImageFormat(const Attrs& attrs);

  int rank() const { return rank_; }
  int spatial_rank() const { return rank_ - 2; }
  int channel_axis() const { return channels_first_ ? 1 : rank_ - 1; }
  int spatial_axis(int index) const { return index + (channels_first_ ? 2 : 1); }

  // The spatial entries of a list that has a positive int32 for each axis. Throws, naming `what`,
  // if it has not, or if the batch entry is not 1. The channel entry is left to the caller.
  Dims SpatialEntries(const Dims& list, std::string_view what) const;

  // Kernels work with the channels last. These three change nothing if they already are.
  Shape ToChannelsLast(const Shape& shape) const;
  Tensor ToChannelsLast(const Tensor& images) const;
  Tensor FromChannelsLast(const Tensor& images) const;

 private:
  int rank_;
  bool channels_first_;
};

enum class Padding : uint8_t { kValid, kSame, kExplicit };

// Lists have an entry for each spatial axis. `taps`, the window's size, is such a list too.
struct WindowGeometry {
  // Reads `data_format`, `padding`, and if the op has them, `dilations` (or `rates`) and
  // `explicit_paddings`.
  WindowGeometry(const Attrs& attrs, const Dims& all_strides);

  // The shape, in this format, of the output for an input of the format's rank. Any size, in
  // `taps` too, may be unknown. Throws if the window does not fit.
  Shape OutputShape(const Shape& input, const Dims& taps, int64_t output_channels) const;

  // The window over a known input, for which OutputShape has given a shape that is not empty.
  Window Resolve(const Shape& input, const Dims& taps) const;

  ImageFormat format;
  Padding padding;
  Dims strides;
  Dims dilations;
  // Zero unless the padding is explicit.
  Dims pad_before;
  Dims pad_after;
};

}  // namespace tensorloom
