// The gradients of calls, conditionals and loops in a graph. The node's functions are built again,
// with more results for the values that the gradient needs, and the node is extended to run those
// in place of its own. So the forward pass runs once. Eager code needs none of this, since tapes
// see the ops themselves (autodiff/replay.h).
#pragma once

#include "autodiff/backprop.h"
#include "autodiff/replayed_loop.h"

namespace tensorloom {

// For calls, If and Case.
void BranchGradient(GradientContext& c);
void WhileGradient(GradientContext& c);

// What the two share.

// The body's nodes so far.
std::vector<OpRecord> RecordsOf(const FunctionBuilder& function);

// What is known of a value and also of the `Filler` that stands for it where it was not computed.
TensorInfo InfoWithFiller(const Value& value);
// An empty tensor, or a scalar, that nothing reads.
Value Filler(const TensorInfo& like);
// `passed`, with all that is known of the value that it is.
Output WithShapeOf(const Value& value, const Value& passed);
// A copy of a Const node. Null for any other.
Output CopyOfConstant(Output value, Graph& graph);

// The int32 shape of a tensor, or of a variable's value.
Value DenseShapeOf(const Value& source);
// The values and int64 indices of a sparse gradient with no rows.
Values NoRowsOf(const Value& source);
// The same parts of a sparse gradient.
Values RowsOf(const IndexedSlices& slices);

}  // namespace tensorloom
