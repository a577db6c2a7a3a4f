// Applies one node of a replay, whose inputs are at hand, in the current mode.
#pragma once

#include "autodiff/replay_frame.h"

namespace tensorloom {

// Not for Switch and Merge, which decide what else is replayed.
Values ReplayNode(Operation& node, const Values& inputs, const ReplayFrame& frame);

// What chooses a branch, or null if only a run can tell.
const Tensor* KnownSelector(const Value& value);

}  // namespace tensorloom
