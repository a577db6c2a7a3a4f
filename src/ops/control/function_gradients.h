// The gradients of calls, conditionals and loops in a graph. A node cannot be changed to hand out
// its functions' intermediate values, so its gradient computes them again. Eager code needs none of
// this, since tapes see the ops themselves (autodiff/replay.h).
#pragma once

#include "autodiff/backprop.h"
#include "autodiff/replayed_loop.h"

namespace tensorloom {

// For calls, If and Case.
void BranchGradient(GradientContext& c);
void WhileGradient(GradientContext& c);

// What the two share.

// The node being differentiated. Throws if running it again could give other values.
Operation& RepeatableNode(const GradientContext& c);

// The body's nodes so far.
std::vector<OpRecord> RecordsOf(const FunctionBuilder& function);

// The int32 shape of a tensor, or of a variable's value.
Value DenseShapeOf(const Value& source);
// The values and int64 indices of a sparse gradient with no rows.
Values NoRowsOf(const Value& source);
// The same parts of a sparse gradient.
Values RowsOf(const IndexedSlices& slices);

}  // namespace tensorloom
