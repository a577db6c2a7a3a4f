// Small ops that TensorFlow adds when it lowers control flow, or adapts a graph to a device.
#include <algorithm>

#include "framework/common_effects.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "graph/function_call.h"

namespace tensorloom {
namespace {

void ToBoolKernel(KernelContext& c) { c.SetOutput(0, Tensor::Scalar(IsTrue(c.input(0)))); }

void FakeParamShape(ShapeContext& c) { c.SetOutput(0, c.attrs().GetShape("shape")); }

// It stands for a result of the branch that was not taken, which nothing reads.
void FakeParamKernel(KernelContext& c) {
  const Shape& declared = c.attrs().GetShape("shape");
  Shape shape = declared.has_rank() ? declared : Shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape.dim(axis) == kUnknownDim) shape = shape.WithDim(axis, 0);
  }
  c.SetOutput(0, Tensor::Zeros(c.output_type(0), shape));
}

// Picks the branch that was written for the CPU, or else the one after the last device.
void DeviceIndexKernel(KernelContext& c) {
  const auto& names = c.attrs().GetStrings("device_names");
  c.SetOutput(0, Tensor::Scalar<int32_t>(std::ranges::find(names, "CPU") - names.begin()));
}

}  // namespace

void RegisterPlacementOps(OpRegistry& registry) {
  registry.Add("ToBool").SetShape(ScalarShape).SetKernel(ToBoolKernel).SetNotDifferentiable();
  registry.Add("FakeParam").SetStaticShape(FakeParamShape).SetKernel(FakeParamKernel);
  registry.Add("DeviceIndex")
      .SetShape(ScalarShape)
      .SetKernel(DeviceIndexKernel)
      .SetEffects(kNoAccess);
}

}  // namespace tensorloom
