// Replaces the gradient of a computation, in either mode.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

struct Invocation;
struct SavedGradient;

// The attribute by which TensorFlow gives a node another gradient than its op's.
inline constexpr std::string_view kGradientOverrideAttr = "_gradient_op_type";
// Its value, or "" if the node has its op's gradient.
std::string_view GradientOverrideOf(const BoundOp& bound);

// From the gradient of each output, dense, to one for each input.
using BackwardFunction = std::function<Gradients(const Values& upstream)>;

// Values equal to `outputs` whose gradient goes to `inputs` through `backward`, and not through the
// ops that computed them. In a graph this is one IdentityN node. Uses the current emitter.
Values WithCustomGradient(const Values& outputs, const Values& inputs, BackwardFunction backward);

// The state of an IdentityN whose inputs are a computation's outputs, then its inputs.
struct CustomGradient {
  CustomGradient() = default;
  explicit CustomGradient(const Attrs& /*attrs*/) {}

  explicit operator bool() const { return backward || saved; }

  // A plain IdentityN has neither this nor `saved`.
  BackwardFunction backward;
  int num_outputs = 0;
  // What `backward` added to the node's graph for placeholders, once the node has been replayed.
  std::vector<Output> traced_upstream;
  std::vector<std::vector<Output>> traced_gradients;

  // See saved_gradient.h.
  std::shared_ptr<const SavedGradient> saved;
  void (*run)(const Invocation&) = nullptr;
};

// An IdentityN with that state. Uses the current emitter.
Values IdentityWithGradient(const Values& inputs, CustomGradient custom);

// IdentityN's gradient, which is where such a function is called.
void IdentityNGradient(GradientContext& c);

}  // namespace tensorloom
