// Spares conditionals and loops the outputs that nothing uses, such as those kept for a gradient
// that is not fetched.
#pragma once

#include "graph/function_library.h"
#include "runtime/plan.h"
#include "runtime/schedule.h"

namespace tensorloom {

// Takes from the step the outputs that it can do without, and from a loop those inputs too.
void NarrowCall(Step& step, const std::vector<bool>& is_slot_used, FunctionLibrary& library);

// The node's outputs that an op still has, unless it has them all.
using KeptOutputs = std::optional<std::vector<size_t>>;
const KeptOutputs& KeptOutputsOf(const BoundOp& caller);

// Whether that attribute of the op is a loop's condition.
bool IsCondition(const BoundOp& caller, const FunctionAttr& function);

// What to run of a function of an op that may have been narrowed.
RunSpec PartToRun(const BoundOp& caller, const Function& callee, bool is_condition);

}  // namespace tensorloom
