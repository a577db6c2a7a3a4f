// Calls, conditionals and loops over library functions.
#include "framework/control_context.h"
#include "framework/shape_context.h"
#include "graph/function_call.h"
#include "ops/control/function_gradients.h"

namespace tensorloom {
namespace {

Tensor TakeFirst(std::vector<Tensor>& values) {
  Tensor first = std::move(values.front());
  values.erase(values.begin());
  return first;
}

void DeclaredShapes(ShapeContext& c) {
  const std::vector<Shape>& shapes = c.attrs().GetShapes("output_shapes");
  if (static_cast<int>(shapes.size()) != c.num_outputs()) return;
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shapes[i]);
}

void CallControl(ControlContext& c) {
  if (c.last_callee == nullptr) c.Call(c.attrs().GetFunction("f"));
}

void IfControl(ControlContext& c) {
  if (c.last_callee != nullptr) return;
  c.Call(c.attrs().GetFunction(IsTrue(TakeFirst(c.values)) ? "then_branch" : "else_branch"));
}

void CaseControl(ControlContext& c) {
  if (c.last_callee != nullptr) return;
  const std::vector<FunctionAttr>& branches = c.attrs().GetFunctions("branches");
  const auto index = static_cast<size_t>(TakeFirst(c.values).ToInt("branch_index"));
  // The last branch is the default.
  c.Call(branches[std::min(index, branches.size() - 1)]);
}

void WhileShape(ShapeContext& c) {
  DeclaredShapes(c);
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutputHandle(i, c.input_handle(i));
}

void WhileControl(ControlContext& c) {
  const FunctionAttr& condition = c.attrs().GetFunction("cond");
  if (c.last_callee != &condition) {
    c.saved = c.values;
    return c.Call(condition);
  }
  TL_REQUIRE(c.values.size() == 1, "The condition must return one value, but returns ",
             c.values.size());
  const bool goes_on = IsTrue(c.values[0]);
  // The body gets the only reference to each value, so that it can update them in place.
  c.values = std::exchange(c.saved, {});
  if (goes_on) c.Call(c.attrs().GetFunction("body"));
}

}  // namespace

void RegisterFunctionOps(OpRegistry& registry) {
  for (const char* name : {"PartitionedCall", "StatefulPartitionedCall"}) {
    registry.Add(name)
        .SetStaticShape(UnknownShape)
        .SetControl(CallControl)
        .SetGradient(BranchGradient);
  }
  // A server gathers requests into batches here. One caller's inputs are a batch already.
  registry.Add("BatchFunction").SetStaticShape(UnknownShape).SetControl(CallControl);
  for (const char* name : {"If", "StatelessIf"}) {
    registry.Add(name)
        .SetStaticShape(DeclaredShapes)
        .SetControl(IfControl)
        .SetGradient(BranchGradient);
  }
  for (const char* name : {"Case", "StatelessCase"}) {
    registry.Add(name)
        .SetStaticShape(DeclaredShapes)
        .SetControl(CaseControl)
        .SetGradient(BranchGradient);
  }
  for (const char* name : {"While", "StatelessWhile"}) {
    registry.Add(name)
        .SetStaticShape(WhileShape)
        .SetControl(WhileControl)
        .SetGradient(WhileGradient);
  }
}

}  // namespace tensorloom
