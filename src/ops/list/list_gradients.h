// The gradient of a tensor list is a list of its elements' gradients.
#pragma once

#include "framework/op_registry.h"

namespace tensorloom {

void SetListGradients(OpRegistry& registry);

}  // namespace tensorloom
