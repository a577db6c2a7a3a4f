// What a node that calls library functions means, and what a function runs.
#pragma once

#include "graph/function_library.h"

namespace tensorloom {

enum class CallKind : uint8_t { kNone, kCall, kIf, kCase, kWhile };

CallKind CallKindOf(const Operation& node);

// A call's one function; the branches of If, "then" first, or of Case; a loop's condition and body.
// Throws unless they fit the node's inputs and outputs.
std::vector<const Function*> CalleesOf(Operation& node);

// Whether a loop's body passes that variable on as it is.
bool IsLoopInvariant(const Function& body, int index);

// TensorFlow's rule: a scalar is true if it is not zero or empty, anything else if it has elements.
bool IsTrue(const Tensor& predicate);

// The node itself, or one in its functions, whose op matches. Or null.
const Operation* FindNode(Operation& root, bool (*matches)(const OpEntry&));
// One whose effects keep it from being run again.
const Operation* FindUnrepeatable(Operation& root);

// The nodes chosen by id, in the graph's order, but with a call's added inputs before the call.
std::vector<Operation*> InRunOrder(Graph& graph, std::vector<bool> is_chosen);

// The nodes that the results and control results depend on, in run order. The search stops
// at the arguments. Without `follows_control`, only data inputs count.
std::vector<Operation*> NodesToRun(const Function& function, bool follows_control = true);

}  // namespace tensorloom
