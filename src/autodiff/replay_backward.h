// The custom gradient of a node that was replayed.
#pragma once

#include "autodiff/gradient.h"
#include "autodiff/replay_frame.h"

namespace tensorloom {

// A custom gradient is written in terms of its own graph. So it adds its nodes there, once, and
// those are replayed on the values of the forward pass.
Gradients ReplayBackward(Operation& node, const Bindings& forward, const Values& upstream,
                         ReplayOptions options);

}  // namespace tensorloom
