// Carries values from the iterations of a loop to those of its gradient, which run last to first.
#pragma once

#include "autodiff/replayed_loop.h"
#include "ops/control/loop_invariants.h"

namespace tensorloom {

// What is known of a list of such elements.
TensorInfo ListInfo(DType dtype, Shape element_shape);
Value EmptyList(DType dtype);

class KeptValues {
 public:
  // From now on, the backward body can use the values of the forward one.
  KeptValues(ReplayedLoop& forward, LoopBuilder& backward);

  // Extends the node to give what the backward body has used, and adds the backward loop.
  void FinishBothLoops(Operation& node);

 private:
  using LoopVariable = LoopBuilder::LoopVariable;

  struct Kept {
    LoopVariable* given;
    LoopVariable* taken;
    bool is_list;
  };

  Output StandInFor(Output value);
  Output KeepEach(Output value);
  Output KeepLast(Output value);
  // Returns the number of iterations.
  Value ExtendForward(Operation& node);

  ReplayedLoop& forward_;
  LoopBuilder& backward_;
  LoopInvariants invariants_;
  // By the identity of an argument that never changes.
  std::unordered_map<const void*, Value> inputs_;
  std::vector<Kept> kept_;
};

}  // namespace tensorloom
