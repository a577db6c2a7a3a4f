// One time step of a recurrent cell, and its gradient.
#pragma once

#include <array>

#include "ops/cudnn/network.h"

namespace tensorloom::cudnn {

// Each is [batch, units]. Only an LSTM has `c`.
struct State {
  Tensor h;
  Tensor c;
};

// What a step's input and its state give to the gates, biases included: [batch, gates * units].
struct GateSums {
  Tensor of_input;
  Tensor of_state;
};

class CellStep {
 public:
  CellStep(Cell cell, const GateSums& sums, State before);

  const State& before() const { return before_; }
  const State& after() const { return after_; }

  // Turns the gradient of `after` into what reaches `before` other than through the gates, and
  // returns the gradient of the sums.
  GateSums Backpropagate(State& gradient) const;

 private:
  Cell cell_;
  State before_;
  State after_;
  // Activated. A GRU's fourth is the state's sum for the candidate.
  std::array<Tensor, 4> gates_;
};

}  // namespace tensorloom::cudnn
