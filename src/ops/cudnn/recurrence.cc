#include "ops/cudnn/recurrence.h"

#include <algorithm>

#include "compute/plain_products.h"
#include "ops/nn/tensor_math.h"

namespace tensorloom::cudnn {
namespace {

// Writes the product of two matrices of float32 or float64.
void Multiply(const Tensor& left, bool transpose_left, const Tensor& right, bool transpose_right,
              Tensor& result) {
  if (left.dtype() == DType::kFloat32) {
    return MultiplyByWeights(left, transpose_left, right, transpose_right, {}, result);
  }
  const auto view = [](const Tensor& matrix, bool transposed) {
    const auto stored =
        MatrixView<double>::Dense(matrix.data<double>(), matrix.dim(0), matrix.dim(1));
    return transposed ? stored.Transposed() : stored;
  };
  PlainProduct(view(left, transpose_left), view(right, transpose_right),
               result.mutable_data<double>());
}

Tensor Project(const Tensor& rows, const Tensor& weights, const Tensor& bias) {
  Tensor sums(rows.dtype(), {rows.dim(0), weights.dim(0)});
  Multiply(rows, false, weights, true, sums);
  ApplyInPlace("AddV2", sums, bias);
  return sums;
}

// These two make up the gradient of Project.
Tensor RowsGradient(const Tensor& gradient, const Tensor& weights) {
  Tensor rows(gradient.dtype(), {gradient.dim(0), weights.dim(1)});
  Multiply(gradient, false, weights, false, rows);
  return rows;
}

void WriteWeightsGradient(const Tensor& gradient, const Tensor& rows, Tensor& weights,
                          Tensor& bias) {
  Multiply(gradient, true, rows, false, weights);
  const Tensor ones = Apply("AddV2", Tensor::Zeros(rows.dtype(), {1, rows.dim(0)}), 1);
  Tensor sums = bias.Reshaped({1, bias.dim(0)});
  Multiply(ones, false, gradient, false, sums);
}

State CloneOf(const State& state) {
  return {state.h.Clone(), state.c ? state.c.Clone() : Tensor()};
}

}  // namespace

int64_t Recurrence::StepOf(int64_t pass, int64_t turn, int64_t steps) const {
  return pass % network_.directions == 0 ? turn : steps - 1 - turn;
}

Tensor Recurrence::BatchAt(const Tensor& matrix, int64_t index) const {
  return matrix.View(static_cast<size_t>(index * batch() * matrix.dim(1)),
                     {batch(), matrix.dim(1)});
}

State Recurrence::BatchAt(const State& state, int64_t index) const {
  return {BatchAt(state.h, index), state.c ? BatchAt(state.c, index) : Tensor()};
}

void Recurrence::SetBatch(Tensor& matrix, int64_t index, const Tensor& rows) const {
  std::copy_n(rows.data(), rows.size_in_bytes(), BatchAt(matrix, index).mutable_data());
}

void Recurrence::SetBatch(State& state, int64_t index, const State& rows) const {
  SetBatch(state.h, index, rows.h);
  if (state.c) SetBatch(state.c, index, rows.c);
}

Tensor Recurrence::Choose(int64_t step, const Tensor& running, const Tensor& ended) const {
  if (!running || step < std::ranges::min(lengths_)) return running;
  Tensor chosen = ended ? ended.Clone() : Tensor::Zeros(running.dtype(), running.shape());
  const size_t bytes = running.size_in_bytes() / lengths_.size();
  for (size_t row = 0; row < lengths_.size(); ++row) {
    if (step >= lengths_[row]) continue;
    std::copy_n(running.data() + row * bytes, bytes, chosen.mutable_data() + row * bytes);
  }
  return chosen;
}

State Recurrence::Choose(int64_t step, const State& running, const State& ended) const {
  return {Choose(step, running.h, ended.h), Choose(step, running.c, ended.c)};
}

Tensor Recurrence::RunPass(int64_t pass, const Tensor& input, State& state, Memory* memory) const {
  const Weights weights = network_.WeightsOf(params_, pass);
  const Tensor input_sums = Project(input, weights.input, weights.input_bias);
  Tensor output(input.dtype(), {input.dim(0), network_.units});
  const int64_t steps = input.dim(0) / batch();
  for (int64_t turn = 0; turn < steps; ++turn) {
    const int64_t step = StepOf(pass, turn, steps);
    const Tensor state_sums = Project(state.h, weights.recurrent, weights.recurrent_bias);
    CellStep cell(network_.cell, {BatchAt(input_sums, step), state_sums}, state);
    SetBatch(output, step, Choose(step, cell.after().h));
    state = Choose(step, cell.after(), state);
    if (memory != nullptr) memory->steps.push_back(std::move(cell));
  }
  if (memory != nullptr) memory->input = input;
  return output;
}

Tensor Recurrence::BackpropagatePass(int64_t pass, const Tensor& gradient, State& state,
                                     Weights weights_gradient) const {
  const Weights weights = network_.WeightsOf(params_, pass);
  const auto& [input, cells] = memories_[pass];
  const Shape sums_shape = {input.dim(0), weights.input.dim(0)};
  GateSums sums = {Tensor(input.dtype(), sums_shape), Tensor(input.dtype(), sums_shape)};
  Tensor earlier_states(input.dtype(), gradient.shape());
  for (int64_t turn = std::ssize(cells); turn-- > 0;) {
    const int64_t step = StepOf(pass, turn, std::ssize(cells));
    State flowing = Choose(step, State{Apply("AddV2", state.h, BatchAt(gradient, step)), state.c});
    const GateSums step_sums = cells[turn].Backpropagate(flowing);
    ApplyInPlace("AddV2", flowing.h, RowsGradient(step_sums.of_state, weights.recurrent));
    state = Choose(step, flowing, state);
    SetBatch(sums.of_input, step, step_sums.of_input);
    SetBatch(sums.of_state, step, step_sums.of_state);
    SetBatch(earlier_states, step, cells[turn].before().h);
  }
  WriteWeightsGradient(sums.of_input, input, weights_gradient.input, weights_gradient.input_bias);
  WriteWeightsGradient(sums.of_state, earlier_states, weights_gradient.recurrent,
                       weights_gradient.recurrent_bias);
  return RowsGradient(sums.of_input, weights.input);
}

Signals Recurrence::Run(const Signals& input, bool remembers) {
  // Padding may hold anything, and a NaN in it would reach the weights' gradient.
  Signals signals = {Tensor(input.sequence.dtype(), input.sequence.shape()), CloneOf(input.state)};
  const int64_t rows = input.sequence.dim(0);
  for (int64_t step = 0; step < rows / batch() && !input.sequence.empty(); ++step) {
    SetBatch(signals.sequence, step, Choose(step, BatchAt(input.sequence, step)));
  }
  for (int64_t layer = 0; layer < network_.layers; ++layer) {
    Tensor output(params_.dtype(), {rows, network_.directions * network_.units});
    for (int direction = 0; direction < network_.directions; ++direction) {
      const int64_t pass = layer * network_.directions + direction;
      State state = BatchAt(input.state, pass);
      Memory* memory = remembers ? &memories_.emplace_back() : nullptr;
      SetColumns(output, direction * network_.units,
                 RunPass(pass, signals.sequence, state, memory));
      SetBatch(signals.state, pass, state);
    }
    signals.sequence = std::move(output);
  }
  return signals;
}

Signals Recurrence::Backpropagate(const Signals& gradient, Tensor& params_gradient) const {
  Signals signals = {gradient.sequence, CloneOf(gradient.state)};
  for (int64_t layer = network_.layers; layer-- > 0;) {
    Tensor sum;
    for (int direction = 0; direction < network_.directions; ++direction) {
      const int64_t pass = layer * network_.directions + direction;
      State state = BatchAt(gradient.state, pass);
      const Tensor share = BackpropagatePass(
          pass, Columns(signals.sequence, direction * network_.units, network_.units), state,
          network_.WeightsOf(params_gradient, pass));
      sum = sum ? Apply("AddV2", sum, share) : share;
      SetBatch(signals.state, pass, state);
    }
    signals.sequence = std::move(sum);
  }
  return signals;
}

}  // namespace tensorloom::cudnn
