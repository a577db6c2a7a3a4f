// The custom gradients that a SavedModel holds as functions.
#pragma once

#include <optional>

#include "autodiff/gradient.h"
#include "autodiff/replay_frame.h"

namespace tensorloom {

// Replays a file's IdentityN. What its gradient function needs of the forward pass becomes further
// inputs, so that the new node stands alone. Gives nothing unless the file has all of that.
std::optional<Values> BindSavedGradient(Operation& node, Values inputs, const ReplayFrame& frame);

// An IdentityN of such inputs. `run` serves the gradient's nodes in eager mode.
Values WithSavedGradient(const Values& inputs, std::shared_ptr<const SavedGradient> saved,
                         void (*run)(const Invocation&));

// The gradient of that IdentityN.
void ApplySavedGradient(GradientContext& c);

}  // namespace tensorloom
