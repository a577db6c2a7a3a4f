// Replaces the gradient of a computation, in either mode.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

// From the gradient of each output, dense, to one for each input.
using BackwardFunction = std::function<Gradients(const Values& upstream)>;

// Values equal to `outputs` whose gradient goes to `inputs` through `backward`, and not through the
// ops that computed them. In a graph this is one IdentityN node. Uses the current emitter.
Values WithCustomGradient(const Values& outputs, const Values& inputs, BackwardFunction backward);

// The state of an IdentityN whose inputs are a computation's outputs, then its inputs.
struct CustomGradient {
  explicit CustomGradient(const Attrs& /*attrs*/) {}

  // Empty for a plain IdentityN.
  BackwardFunction backward;
  int num_outputs = 0;
  // What `backward` added to the node's graph for placeholders, once the node has been replayed.
  std::vector<Output> traced_upstream;
  std::vector<std::vector<Output>> traced_gradients;
};

// IdentityN's gradient, which is where such a function is called.
void IdentityNGradient(GradientContext& c);

}  // namespace tensorloom
