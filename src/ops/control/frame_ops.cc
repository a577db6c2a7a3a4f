// First-generation control flow. The planner and the executor give these ops their meaning.
#include "autodiff/gradient.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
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

// Only one of the two is alive in any run.
void SwitchGradient(GradientContext& c) { c.Set(0, Emit("Merge", {c.upstream(0), c.upstream(1)})); }

void MergeGradient(GradientContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.needs(i)) continue;
    c.Set(i, EmitAll("Switch", {c.upstream(), Emit("Equal", {c.output(1), IntScalar(i)})})[1]);
  }
}

void RefuseLoopGradient(GradientContext& /*c*/) {
  Fail(Code::kUnimplemented,
       "A first-generation loop cannot be differentiated. Export the model with TensorFlow 2, "
       "whose While loops can");
}

}  // namespace

void RegisterFrameOps(OpRegistry& registry) {
  for (const char* name : {"Switch", "RefSwitch"}) {
    registry.Add(name)
        .SetStaticShape(SwitchShape)
        .SetKernel(GraphOnlyKernel)
        .SetGradient(SwitchGradient)
        .SetEffects(kNoAccess);
  }
  for (const char* name : {"Merge", "RefMerge"}) {
    registry.Add(name)
        .SetStaticShape(MergeShape)
        .SetKernel(GraphOnlyKernel)
        .SetGradient(MergeGradient)
        .SetEffects(kNoAccess);
  }
  for (const char* name :
       {"Enter", "RefEnter", "Exit", "RefExit", "NextIteration", "RefNextIteration"}) {
    registry.Add(name)
        .SetStaticShape(UnchangedShapes)
        .SetKernel(ForwardKernel)
        .SetGradient(RefuseLoopGradient)
        .SetEffects(kNoAccess)
        .SetGpu(GpuForwards());
  }
  registry.Add("LoopCond")
      .SetStaticShape(UnchangedShape)
      .SetKernel(ForwardKernel)
      .SetNotDifferentiable()
      .SetGpu(GpuForwards());
}

}  // namespace tensorloom
