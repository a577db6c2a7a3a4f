// The stacks of recurrent layers that TensorFlow runs with cuDNN, and how their weights are packed.
#pragma once

#include "framework/attrs.h"
#include "tensor/tensor.h"

namespace tensorloom::cudnn {

enum class Cell : uint8_t { kRelu, kTanh, kLstm, kGru };

// One direction of one layer. Gates are in cuDNN's order: an LSTM's input, forget, candidate and
// output; a GRU's reset, update and candidate.
struct Weights {
  // [gates * units, inputs] and [gates * units, units].
  Tensor input;
  Tensor recurrent;
  // Both [gates * units].
  Tensor input_bias;
  Tensor recurrent_bias;
};

struct Network {
  // Throws UNIMPLEMENTED for a projection or a skipped input.
  Network(const Attrs& attrs, int64_t layers, int64_t units, int64_t inputs);

  static Cell CellOf(const Attrs& attrs);
  static int DirectionsOf(const Attrs& attrs);

  // Unknown if a size is.
  int64_t NumParams() const;
  // Views of the packed vector, which holds every pass's two matrices and then every pass's two
  // biases. A pass is one direction of one layer, numbered by layer and then direction.
  Weights WeightsOf(const Tensor& params, int64_t pass) const;

  Cell cell;
  int gates;
  int directions;
  int64_t layers;
  int64_t units;
  int64_t inputs;
};

}  // namespace tensorloom::cudnn
