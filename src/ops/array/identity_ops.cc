// Ops that bring a tensor into a graph or pass it on unchanged.
#include "autodiff/custom_gradient.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "framework/kernel_context.h"
#include "framework/shape_context.h"

namespace tensorloom {
namespace {

// A constant stored in short form is expanded while its graph is built only up to this size.
constexpr int64_t kMaxEarlyExpansion = 1024;
// And when it runs, only up to this.
constexpr int64_t kMaxExpandedBytes = 1 << 30;

void ConstShape(ShapeContext& c) {
  const TensorAttr& value = c.attrs().GetTensor("value");
  TL_REQUIRE(value.dtype == c.output_type(0), "The value is ", value.dtype, ", but dtype is ",
             c.output_type(0));
  c.SetOutput(0, value.shape);
  const int64_t size = value.shape.num_elements();
  if (value.stored &&
      (size <= kMaxEarlyExpansion || size == static_cast<int64_t>(value.stored.size()))) {
    c.SetOutputValue(0, value.Expand());
  }
}

void ConstKernel(KernelContext& c) {
  const TensorAttr& value = c.attrs().GetTensor("value");
  const int64_t size = value.shape.num_elements();
  if (value.stored && size > static_cast<int64_t>(value.stored.size()) &&
      size > kMaxExpandedBytes / static_cast<int64_t>(value.stored.element_size())) {
    Fail(Code::kResourceExhausted, "A constant stored in short form may expand to ",
         kMaxExpandedBytes, " bytes, but this one is ", value.dtype, value.shape);
  }
  c.SetOutput(0, value.Expand());
}

void PlaceholderShape(ShapeContext& c) { c.SetOutput(0, c.attrs().GetShape("shape")); }

void PlaceholderKernel(KernelContext& c) {
  FailInvalid("You must feed a value for placeholder tensor '", c.node_name(), "' with dtype ",
              c.output_type(0), " and shape ", c.attrs().GetShape("shape"));
}

void PlaceholderWithDefaultShape(ShapeContext& c) {
  const Shape& shape = c.attrs().GetShape("shape");
  TL_REQUIRE(shape.IsCompatibleWith(c.input(0)), "The default value's shape ", c.input(0),
             " does not fit ", shape);
  c.SetOutput(0, shape);
}

void RefuseGradient(GradientContext& c) {
  Fail(Code::kFailedPrecondition, "The gradient is disabled: ", c.attrs().GetString("message"));
}

}  // namespace

void RegisterIdentityOps(OpRegistry& registry) {
  registry.Add("Const").SetShape(ConstShape).SetKernel(ConstKernel).SetNotDifferentiable();
  for (const char* name : {"Placeholder", "PlaceholderV2"}) {
    registry.Add(name).SetStaticShape(PlaceholderShape).SetKernel(PlaceholderKernel);
  }
  registry.Add("PlaceholderWithDefault")
      .SetStaticShape(PlaceholderWithDefaultShape)
      .SetKernel(ForwardKernel)
      .SetGradient(PassGradient)
      .SetGpu(GpuForwards());
  const auto add_identity = [&](const char* name) -> OpEntry& {
    return registry.Add(name)
        .SetStaticShape(UnchangedShapes)
        .SetKernel(ForwardKernel)
        .SetMovesValues(0)
        .SetGpu(GpuForwards());
  };
  add_identity("Identity").SetGradient(PassGradient);
  add_identity("Snapshot").SetGradient(PassGradient).SetEffects({.copies_input = true});
  add_identity("DeepCopy")
      .SetGradient(PassGradient)
      .SetEffects({.state = kNoAccess.state, .copies_input = true});
  add_identity("GuaranteeConst").SetGradient(PassGradient).SetEffects(kNoAccess);
  add_identity("IdentityN").SetGradient(IdentityNGradient);
  add_identity("PreventGradient").SetGradient(RefuseGradient);
  add_identity("StopGradient").SetNotDifferentiable();
  registry.Add("NoOp").SetStaticShape(UnknownShape).SetKernel(ForwardKernel).SetGpu(GpuForwards());
}

}  // namespace tensorloom
