#include "ops/cudnn/network.h"

#include <algorithm>

namespace tensorloom::cudnn {

Network::Network(const Attrs& attrs, int64_t layers, int64_t units, int64_t inputs)
    : cell(CellOf(attrs)),
      gates(cell == Cell::kLstm  ? 4
            : cell == Cell::kGru ? 3
                                 : 1),
      directions(DirectionsOf(attrs)),
      layers(layers),
      units(units),
      inputs(inputs) {
  TL_REQUIRE(layers != 0, "There must be at least one layer");
  if (attrs.GetIntOr("num_proj", 0) != 0) Fail(Code::kUnimplemented, "num_proj must be 0");
  const std::string& mode = attrs.GetString("input_mode");
  if (mode == "skip_input" || (mode == "auto_select" && inputs == units && units >= 0)) {
    Fail(Code::kUnimplemented, "input_mode must be 'linear_input'");
  }
}

Cell Network::CellOf(const Attrs& attrs) {
  const std::string& mode = attrs.GetString("rnn_mode");
  if (mode == "lstm") return Cell::kLstm;
  if (mode == "gru") return Cell::kGru;
  return mode == "rnn_relu" ? Cell::kRelu : Cell::kTanh;
}

int Network::DirectionsOf(const Attrs& attrs) {
  return attrs.GetString("direction") == "bidirectional" ? 2 : 1;
}

int64_t Network::NumParams() const {
  if (layers == kUnknownDim) return kUnknownDim;
  const int64_t later_inputs = MultiplyDims(layers - 1, MultiplyDims(directions, units));
  const int64_t columns =
      AddDims(AddDims(inputs, later_inputs), MultiplyDims(layers, AddDims(units, 2)));
  return MultiplyDims(MultiplyDims(int64_t{directions} * gates, units), columns);
}

Weights Network::WeightsOf(const Tensor& params, int64_t pass) const {
  const int64_t rows = gates * units;
  const int64_t later_inputs = directions * units;
  const auto matrices_before = [&](int64_t count) {
    const int64_t in_first_layer = std::min<int64_t>(count, directions);
    return rows *
           (in_first_layer * inputs + (count - in_first_layer) * later_inputs + count * units);
  };
  const auto view = [&](int64_t first, Shape shape) {
    return params.View(static_cast<size_t>(first), std::move(shape));
  };
  const int64_t width = pass < directions ? inputs : later_inputs;
  const int64_t matrices = matrices_before(pass);
  const int64_t biases = matrices_before(layers * directions) + pass * 2 * rows;
  return {view(matrices, {rows, width}), view(matrices + rows * width, {rows, units}),
          view(biases, {rows}), view(biases + rows, {rows})};
}

}  // namespace tensorloom::cudnn
