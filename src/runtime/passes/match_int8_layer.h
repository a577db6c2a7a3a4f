// Recognizes what a Dense or EinsumDense layer computes after Keras's quantize('int8').
#pragma once

#include <optional>

#include "runtime/passes/plan_index.h"

namespace tensorloom {

// With s = 127 / (max |x| + epsilon) for each row of x, it is
// (round(x s) · weights) / (s weight_scales).
struct Int8Layer {
  Slot x;
  Slot weights;
  Slot weight_scales;
  float epsilon;
  // Whether the weights are [depth, outputs], once reshaped, and not [outputs, depth].
  bool is_depth_first;
  // x is [rows, depth] and the result [rows, outputs]. Only `rows` may have unknown sizes.
  Shape rows;
  Shape depth;
  Shape outputs;
  Step* product;

  // Whether a value of that shape has one element for each output, and broadcasts along the rows.
  bool IsPerOutput(const Shape& shape) const;
};

// The layer whose last step is `division`, if there is one.
std::optional<Int8Layer> MatchInt8Layer(const Step& division, const PlanIndex& index,
                                        const Facts& facts);

}  // namespace tensorloom
