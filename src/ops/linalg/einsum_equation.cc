#include "ops/linalg/einsum_equation.h"

#include "base/error.h"
#include "compute/strided_copy.h"

namespace tensorloom {
namespace {

bool HasEllipsis(std::string_view term) { return term.find(kEllipsis) != std::string_view::npos; }

std::string ParseTerm(std::string_view text, std::string_view equation) {
  std::string term;
  while (!text.empty()) {
    const bool is_ellipsis = text.starts_with("...") && !HasEllipsis(term);
    TL_REQUIRE(is_ellipsis || std::string_view(".,->").find(text[0]) == std::string_view::npos,
               "Unexpected '", text.substr(0, 1), "' in the einsum equation '", equation,
               "', which must have one or two inputs, each with at most one ellipsis");
    term += text[0];
    text.remove_prefix(is_ellipsis ? 3 : 1);
  }
  return term;
}

std::string Spelled(std::string term) {
  if (HasEllipsis(term)) term.insert(term.find(kEllipsis), "..");
  return term;
}

// The number of axes that the term's ellipsis stands for.
int EllipsisRank(const std::string& term, const Shape& shape) {
  const int named = static_cast<int>(term.size()) - (HasEllipsis(term) ? 1 : 0);
  TL_REQUIRE(HasEllipsis(term) ? shape.rank() >= named : shape.rank() == named, "The subscripts '",
             Spelled(term), "' do not fit an operand of shape ", shape);
  return shape.rank() - named;
}

}  // namespace

EinsumEquation EinsumEquation::Parse(std::string_view text) {
  const size_t arrow = text.find("->");
  TL_REQUIRE(arrow != std::string_view::npos, "The einsum equation '", text, "' has no '->'");
  EinsumEquation equation;
  std::string_view operands = text.substr(0, arrow);
  if (const size_t comma = operands.find(','); comma != std::string_view::npos) {
    equation.inputs.push_back(ParseTerm(operands.substr(0, comma), text));
    operands.remove_prefix(comma + 1);
  }
  equation.inputs.push_back(ParseTerm(operands, text));
  equation.output = ParseTerm(text.substr(arrow + 2), text);
  for (const char& label : equation.output) {
    TL_REQUIRE(label == kEllipsis || text.find(label) < arrow, "The output label '",
               std::string_view(&label, 1), "' is in no input of '", text, "'");
  }
  return equation;
}

std::string EinsumEquation::ToString() const {
  return StrCat(Spelled(inputs[0]), inputs.size() == 2 ? "," + Spelled(inputs[1]) : "", "->",
                Spelled(output));
}

EinsumAxes::EinsumAxes(const EinsumEquation& equation, std::span<const Shape> shapes) {
  Shape broadcast;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::string& term = equation.inputs[i];
    const int rank = EllipsisRank(term, shapes[i]);
    if (rank == 0) continue;
    const auto first = static_cast<int>(term.find(kEllipsis));
    broadcast = BroadcastShapes(broadcast, shapes[i].Slice(first, first + rank));
  }
  broadcast_rank = broadcast.rank();
  TL_REQUIRE(broadcast_rank == 0 || HasEllipsis(equation.output), "The inputs have ",
             broadcast_rank, " axes under an ellipsis, but the output of '", equation.ToString(),
             "' has none");
  sizes = broadcast.dims();

  std::string names;
  const auto number = [&](const std::string& term, int ellipsis_rank) {
    Dims labels;
    for (const char name : term) {
      if (name == kEllipsis) {
        for (int back = ellipsis_rank; back > 0; --back) labels.push_back(broadcast_rank - back);
        continue;
      }
      if (names.find(name) == std::string::npos) {
        names += name;
        sizes.push_back(kUnknownDim);
      }
      labels.push_back(broadcast_rank + static_cast<int>(names.find(name)));
    }
    return labels;
  };
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::string& term = equation.inputs[i];
    const Dims& labels = inputs.emplace_back(number(term, EllipsisRank(term, shapes[i])));
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      const int64_t label = labels[axis];
      const int64_t size = shapes[i].dims()[axis];
      if (label < broadcast_rank || size == kUnknownDim) continue;
      TL_REQUIRE(sizes[label] == kUnknownDim || sizes[label] == size, "The label '",
                 names.substr(label - broadcast_rank, 1), "' of '", equation.ToString(),
                 "' has both size ", sizes[label], " and size ", size);
      sizes[label] = size;
    }
  }
  output = number(equation.output, broadcast_rank);
}

Shape EinsumAxes::ShapeOf(const Dims& labels) const {
  Dims dims;
  for (const int64_t label : labels) dims.push_back(sizes[label]);
  return Shape(std::move(dims));
}

Dims EinsumAxes::StridesByLabel(const Dims& labels, const Shape& shape) const {
  Dims strides(sizes.size(), 0);
  const Dims dense = StridesOf(shape);
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    if (shape.dims()[axis] != 1) strides[labels[axis]] += dense[axis];
  }
  return strides;
}

Dims PickLabels(const Dims& by_label, const Dims& labels) {
  Dims picked;
  for (const int64_t label : labels) picked.push_back(by_label[label]);
  return picked;
}

Dims LabelsIn(const Dims& strides) {
  Dims labels;
  for (size_t label = 0; label < strides.size(); ++label) {
    if (strides[label] == 0) continue;
    size_t place = 0;
    while (place < labels.size() && strides[labels[place]] > strides[label]) ++place;
    labels.InsertAt(place, static_cast<int64_t>(label));
  }
  return labels;
}

}  // namespace tensorloom
