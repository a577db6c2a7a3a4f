// First-generation control flow. The planner and the executor give these ops their meaning.
#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {
namespace {

void SwitchShape(ShapeContext& c) {
  c.RequireScalar(1);
  for (const int output : {0, 1}) {
    c.SetOutput(output, c.input(0));
    c.SetOutputHandle(output, c.input_handle(0));
  }
}

void MergeShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = CommonShape(shape, c.input(i));
  c.SetOutput(0, std::move(shape));
  c.SetOutput(1, {});
}

void GraphOnlyKernel(KernelContext& /*c*/) {
  Fail(Code::kFailedPrecondition, "This op can only be used in a graph");
}

}  // namespace

void RegisterFrameOps(OpRegistry& registry) {
  for (const char* name : {"Switch", "RefSwitch"}) {
    registry.Add(name).SetStaticShape(SwitchShape).SetKernel(GraphOnlyKernel);
  }
  for (const char* name : {"Merge", "RefMerge"}) {
    registry.Add(name).SetStaticShape(MergeShape).SetKernel(GraphOnlyKernel);
  }
  for (const char* name :
       {"Enter", "RefEnter", "Exit", "RefExit", "NextIteration", "RefNextIteration"}) {
    registry.Add(name).SetStaticShape(UnchangedShapes).SetKernel(ForwardKernel);
  }
  registry.Add("LoopCond")
      .SetStaticShape(ScalarShape)
      .SetKernel(ForwardKernel)
      .SetNotDifferentiable();
}

}  // namespace tensorloom
