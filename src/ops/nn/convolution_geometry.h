// How a convolution's input, filter and output fit together, for its kernel and its gradients'.
#pragma once

#include "compute/convolution.h"
#include "ops/nn/window_geometry.h"

namespace tensorloom {

// A filter is [spatial..., inputs of a group, outputs], or if it is depthwise, [spatial...,
// channels, multiplier]. The latter lies in memory as a filter with one input to a group.
enum class FilterKind : uint8_t { kGrouped, kDepthwise };

FilterKind FilterKindOf(std::string_view op);

// `Conv` has any number of batch dimensions.
Shape WithOneBatch(const Shape& shape, int batch_dims);

// For channels-last float32 tensors that are not empty. The filter stays packed if it is used
// again.
void ConvolveFloats(Window window, ChannelGroups channels, const Tensor& input,
                    const Tensor& filter, const Epilogue& epilogue, Tensor& output);

struct ConvolutionGeometry : WindowGeometry {
  explicit ConvolutionGeometry(const Attrs& attrs);

  // Throws unless the shapes, which have the format's rank, fit together.
  Shape ResultShape(FilterKind kind, const Shape& input, const Shape& filter) const;

  // These two take known shapes that fit together, of an input, filter and result that are not
  // empty.
  Window WindowOf(const Shape& input, const Shape& filter) const;
  ChannelGroups ChannelsOf(FilterKind kind, const Shape& input, const Shape& filter) const;

  // `result` is the ResultShape. The epilogue is for float32, and for operands that are not empty.
  Tensor Convolve(FilterKind kind, const Tensor& input, const Tensor& filter, const Shape& result,
                  const Epilogue& epilogue = {}) const;
};

}  // namespace tensorloom
