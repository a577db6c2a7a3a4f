// Runs a stack of recurrent layers over a batch of sequences, and back again for its gradient.
#pragma once

#include <vector>

#include "ops/cudnn/cell.h"

namespace tensorloom::cudnn {

// What goes into the stack or comes out of it, or a gradient of that. Nothing in it is empty but
// perhaps the input's features.
struct Signals {
  // [steps * batch, features], a step at a time.
  Tensor sequence;
  // [passes * batch, units], a pass at a time.
  State state;
};

class Recurrence {
 public:
  // A sequence's outputs are zero from its length on, and its state stays as it was.
  Recurrence(const Network& network, Tensor params, Dims lengths)
      : network_(network), params_(std::move(params)), lengths_(std::move(lengths)) {}

  // Only a run that `remembers` can be backpropagated.
  Signals Run(const Signals& input, bool remembers);
  // Returns the gradient of the input, and writes all of `params_gradient`.
  Signals Backpropagate(const Signals& gradient, Tensor& params_gradient) const;

 private:
  struct Memory {
    Tensor input;
    // In the order they ran.
    std::vector<CellStep> steps;
  };

  int64_t batch() const { return std::ssize(lengths_); }
  // The step that a pass takes in that turn.
  int64_t StepOf(int64_t pass, int64_t turn, int64_t steps) const;
  Tensor BatchAt(const Tensor& matrix, int64_t index) const;
  State BatchAt(const State& state, int64_t index) const;
  void SetBatch(Tensor& matrix, int64_t index, const Tensor& rows) const;
  void SetBatch(State& state, int64_t index, const State& rows) const;
  // The rows of `running`, but those of `ended`, or zeros, for sequences that lack that step.
  Tensor Choose(int64_t step, const Tensor& running, const Tensor& ended = {}) const;
  State Choose(int64_t step, const State& running, const State& ended = {}) const;

  // These return a sequence, and update `state`.
  Tensor RunPass(int64_t pass, const Tensor& input, State& state, Memory* memory) const;
  Tensor BackpropagatePass(int64_t pass, const Tensor& gradient, State& state,
                           Weights weights_gradient) const;

  Network network_;
  Tensor params_;
  Dims lengths_;
  // By pass.
  std::vector<Memory> memories_;
};

}  // namespace tensorloom::cudnn
