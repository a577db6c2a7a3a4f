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
  // What the functions of a stateful call may do. Only their nodes say what they really do.
  constexpr Effects kOfAnyFunction = {.state = StateKind::kVariable,
                                      .access = Access::kReplaces,
                                      .is_random = true,
                                      .is_observable = true};
  const auto add = [&](const char* stateless, const char* stateful, ShapeFunction shape,
                       ControlFunction control, GradientFunction gradient) {
    const auto add_one = [&](const char* name) -> OpEntry& {
      return registry.Add(name).SetStaticShape(shape).SetControl(control).SetGradient(gradient);
    };
    add_one(stateless);
    add_one(stateful).SetEffects(kOfAnyFunction);
  };
  add("PartitionedCall", "StatefulPartitionedCall", UnknownShape, CallControl, BranchGradient);
  add("StatelessIf", "If", DeclaredShapes, IfControl, BranchGradient);
  add("StatelessCase", "Case", DeclaredShapes, CaseControl, BranchGradient);
  add("StatelessWhile", "While", WhileShape, WhileControl, WhileGradient);
  // A server gathers requests into batches here. One caller's inputs are a batch already.
  registry.Add("BatchFunction")
      .SetStaticShape(UnknownShape)
      .SetControl(CallControl)
      .SetEffects(kOfAnyFunction);
}

}  // namespace tensorloom
