// An Einsum equation, and what its labels stand for once the operands' shapes are known.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/shape.h"

namespace tensorloom {

// In a term, this one character stands for "...".
inline constexpr char kEllipsis = '.';

struct EinsumEquation {
  // Throws unless the text is one or two terms, an arrow and a term.
  static EinsumEquation Parse(std::string_view text);
  std::string ToString() const;

  std::vector<std::string> inputs;
  std::string output;
};

// The equation with labels as numbers from 0, and with a label for each axis under an ellipsis.
struct EinsumAxes {
  // Every shape must have a rank. Throws if they do not fit the equation or each other.
  EinsumAxes(const EinsumEquation& equation, std::span<const Shape> shapes);

  // The sizes of those labels.
  Shape ShapeOf(const Dims& labels) const;
  // For each label, the step that it makes in a tensor with those labels and that shape; 0 if the
  // tensor does not vary with it. A repeated label steps along the diagonal.
  Dims StridesByLabel(const Dims& labels, const Shape& shape) const;

  // For each operand and for the output, the label of each axis.
  std::vector<Dims> inputs;
  Dims output;
  // For each label. An axis under an ellipsis may have size 1 instead.
  Dims sizes;
  // The labels below this are those under the ellipsis.
  int broadcast_rank = 0;
};

Dims PickLabels(const Dims& by_label, const Dims& labels);

// The labels with which a tensor varies, each once, outermost first.
Dims LabelsIn(const Dims& strides);

}  // namespace tensorloom
