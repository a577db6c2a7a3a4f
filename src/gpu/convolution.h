// Convolution and its gradients on the GPU, as products whose factors are gathered as they load.
#pragma once

#include "compute/convolution.h"
#include "gpu/epilogue.h"

namespace tensorloom::gpu {

// `shape` is that of the result. If it or an operand is empty, the geometry must be the default.
struct Convolution {
  Tensor Forward(const Tensor& input, const Tensor& filter, const Shape& shape,
                 Epilogue epilogue = {}) const;
  // This is also the transposed convolution.
  Tensor BackToInput(const Tensor& filter, const Tensor& upstream, const Shape& shape) const;
  Tensor BackToFilter(const Tensor& input, const Tensor& upstream, const Shape& shape) const;

  Window window;
  ChannelGroups channels = {1, 1, 1};
  bool is_channels_first = false;
};

}  // namespace tensorloom::gpu
