#include "ops/cudnn/cell.h"

#include "ops/nn/tensor_math.h"

namespace tensorloom::cudnn {
namespace {

Tensor operator+(const Tensor& a, const Tensor& b) { return Apply("AddV2", a, b); }
Tensor operator-(const Tensor& a, const Tensor& b) { return Apply("Sub", a, b); }
Tensor operator*(const Tensor& a, const Tensor& b) { return Apply("Mul", a, b); }

Tensor JoinGates(std::initializer_list<Tensor> gates) {
  const Tensor& first = *gates.begin();
  Tensor joined(first.dtype(), {first.dim(0), std::ssize(gates) * first.dim(1)});
  for (int64_t column = 0; const Tensor& gate : gates) {
    SetColumns(joined, column, gate);
    column += gate.dim(1);
  }
  return joined;
}

}  // namespace

CellStep::CellStep(Cell cell, const GateSums& sums, State before)
    : cell_(cell), before_(std::move(before)) {
  const int64_t units = before_.h.dim(1);
  const auto gate = [&](const Tensor& all, int index) {
    return Columns(all, index * units, units);
  };
  const Tensor total = sums.of_input + sums.of_state;
  if (cell == Cell::kLstm) {
    for (int i = 0; i < 4; ++i) gates_[i] = Apply(i == 2 ? "Tanh" : "Sigmoid", gate(total, i));
    const auto& [input, forget, candidate, output] = gates_;
    after_.c = forget * before_.c + input * candidate;
    after_.h = output * Apply("Tanh", after_.c);
  } else if (cell == Cell::kGru) {
    auto& [reset, update, candidate, recalled] = gates_;
    reset = Apply("Sigmoid", gate(total, 0));
    update = Apply("Sigmoid", gate(total, 1));
    recalled = gate(sums.of_state, 2);
    candidate = Apply("Tanh", gate(sums.of_input, 2) + reset * recalled);
    after_.h = update * (before_.h - candidate) + candidate;
  } else {
    after_.h = Apply(cell == Cell::kRelu ? "Relu" : "Tanh", total);
  }
}

GateSums CellStep::Backpropagate(State& gradient) const {
  const Tensor dh = gradient.h;
  if (cell_ == Cell::kGru) {
    const auto& [reset, update, candidate, recalled] = gates_;
    gradient.h = dh * update;
    const Tensor d_candidate = Apply("TanhGrad", candidate, dh - gradient.h);
    const Tensor d_update = Apply("SigmoidGrad", update, dh * (before_.h - candidate));
    const Tensor d_reset = Apply("SigmoidGrad", reset, d_candidate * recalled);
    return {JoinGates({d_reset, d_update, d_candidate}),
            JoinGates({d_reset, d_update, d_candidate * reset})};
  }
  gradient.h = Tensor::Zeros(dh.dtype(), dh.shape());
  Tensor d_total;
  if (cell_ == Cell::kLstm) {
    const auto& [input, forget, candidate, output] = gates_;
    const Tensor squashed = Apply("Tanh", after_.c);
    const Tensor dc = gradient.c + Apply("TanhGrad", squashed, dh * output);
    gradient.c = dc * forget;
    d_total = JoinGates(
        {Apply("SigmoidGrad", input, dc * candidate), Apply("SigmoidGrad", forget, dc * before_.c),
         Apply("TanhGrad", candidate, dc * input), Apply("SigmoidGrad", output, dh * squashed)});
  } else {
    d_total =
        cell_ == Cell::kRelu ? Apply("ReluGrad", dh, after_.h) : Apply("TanhGrad", after_.h, dh);
  }
  return {d_total, d_total};
}

}  // namespace tensorloom::cudnn
