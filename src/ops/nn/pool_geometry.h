// A pooling op's window, which unlike a convolution's has its size among the attributes.
#pragma once

#include "framework/kernel_context.h"
#include "ops/nn/window_geometry.h"

namespace tensorloom {

struct PoolGeometry {
  // Also reads the attributes `ksize` and `strides`.
  explicit PoolGeometry(const Attrs& attrs);
  PoolGeometry(const Attrs& attrs, const Dims& ksize, const Dims& strides);

  // The window then covers `channel_taps` channels of one pixel, instead of pixels of one channel.
  bool pools_channels() const { return channel_taps > 1; }

  // As WindowGeometry's. A window over channels treats them as a row of one-channel pixels.
  Shape OutputShape(const Shape& input) const;
  Window Resolve(const Shape& input) const;

  WindowGeometry window;
  Dims taps;
  int64_t channel_taps;
};

// The V2 ops take `ksize` and `strides` as their last two inputs.
inline bool HasWindowInputs(std::string_view op) { return op.ends_with("V2"); }

PoolGeometry PoolGeometryOf(const KernelContext& c);

// The elements that the places of maxima count through: those of one image, or of the whole batch.
size_t ArgmaxPeriod(const KernelContext& c);

}  // namespace tensorloom
