// Creating, reading and assigning whole variables, of both generations.
#include "autodiff/gradient.h"
#include "base/edition.h"
#include "compute/broadcast.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "ops/math/elementwise.h"
#include "ops/state/shared_resource.h"
#include "ops/state/variable_access.h"
#include "ops/state/variable_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void VarHandleShape(ShapeContext& c) {
  c.SetOutput(0, {});
  c.SetOutputHandle(0, {c.attrs().GetType("dtype"), c.attrs().GetShape("shape")});
}

void ReferenceVariableShape(ShapeContext& c) {
  const Shape& shape = c.attrs().GetShape("shape");
  // The first version of the op could not tell a scalar from an unknown shape.
  if (c.op_name() != "Variable" || !shape.is_scalar()) c.SetOutput(0, shape);
}

void VariableKernel(KernelContext& c) {
  c.SetOutput(0, SharedResourceHandle(c, [&] {
                std::string name = ResourceKey(c);
                if (name.empty()) name = c.attrs().GetStringOr("debug_name", "");
                return MakeRef<Variable>(std::move(name), c.attrs().GetType("dtype"),
                                         c.attrs().GetShape("shape"));
              }));
}

void ReadShape(ShapeContext& c) { c.SetOutput(0, c.input_handle(0).shape); }

void ReadKernel(KernelContext& c) { c.SetOutput(0, VariableInput(c).Read(c.output_type(0))); }

void ReadAgainShape(ShapeContext& c) { c.SetOutput(0, c.input(1)); }

// TensorFlow gives a variable new memory when its size changes, and the earlier value keeps the
// old.
void ReadAgainKernel(KernelContext& c) {
  const Tensor& now = VariableInput(c).Read(c.output_type(0));
  const Tensor& earlier = c.input(1);
  c.SetOutput(0, now.size() == earlier.size() ? now.Reshaped(earlier.shape()) : earlier);
}

void IsInitializedKernel(KernelContext& c) {
  c.SetOutput(0, Tensor::Scalar(VariableInput(c).is_initialized()));
}

void VariableShapeShape(ShapeContext& c) { c.SetOutput(0, {c.input_handle(0).shape.rank()}); }

void VariableShapeKernel(KernelContext& c) {
  const Variable& variable = VariableInput(c);
  const Dims& dims = variable.Read(variable.dtype()).shape().dims();
  c.SetOutput(0, Tensor::IntVector(c.output_type(0), dims));
}

void RequireVariableShape(const Shape& variable, const Shape& value) {
  TL_REQUIRE(variable.IsCompatibleWith(value), "The variable has shape ", variable,
             ", but the value has shape ", value);
}

void AssignShape(ShapeContext& c) {
  if (c.attrs().GetBool("validate_shape")) RequireVariableShape(VariableInputShape(c), c.input(1));
  if (c.num_outputs() == 1) c.SetOutput(0, c.input(1));
}

void AssignKernel(KernelContext& c) {
  Variable& variable = VariableInput(c);
  if (variable.is_initialized() && c.attrs().GetBool("validate_shape")) {
    RequireVariableShape(variable.shape(), c.input(1).shape());
  }
  variable.Assign(c.input(1));
  ForwardReference(c);
}

void AccumulateShape(ShapeContext& c) {
  RequireVariableShape(VariableInputShape(c), c.input(1));
  ForwardReferenceShape(c);
}

// In place, for the types that have a row function; the others go through a wider one.
void Accumulate(KernelContext& c, const char* op) {
  Variable& variable = VariableInput(c);
  const DType dtype = c.input(1).dtype();
  const DType wide = RowTypeFor(dtype);
  const RowFunction row = GetRow(op, wide);
  const Tensor operand = Cast(c.input(1), wide);
  if (wide == dtype) {
    Tensor& value = variable.Mutate(dtype);
    BroadcastRows(row, {&value, &operand}, value);
  } else {
    Tensor result = Cast(variable.Read(dtype), wide);
    BroadcastRows(row, {&result, &operand}, result);
    variable.Assign(Cast(result, dtype));
  }
  ForwardReference(c);
}

void AssignAddKernel(KernelContext& c) { Accumulate(c, "AddV2"); }
void AssignSubKernel(KernelContext& c) { Accumulate(c, "Sub"); }

void DestroyKernel(KernelContext& c) {
  Object& resource = c.input(0).object<Object>("a resource");
  if (auto* variable = dynamic_cast<Variable*>(&resource)) variable->Clear();
  std::erase_if(c.environment().resources,
                [&](const auto& entry) { return entry.second.get() == &resource; });
}

}  // namespace

void RegisterVariableOps(OpRegistry& registry) {
  registry.Add("VarHandleOp")
      .SetStaticShape(VarHandleShape)
      .SetKernel(VariableKernel)
      .SetEffects(kOpensVariable);
  for (const char* name : {"Variable", "VariableV2"}) {
    registry.Add(name)
        .SetStaticShape(ReferenceVariableShape)
        .SetKernel(VariableKernel)
        .SetEffects(kOpensVariable);
  }
  registry.Add("ReadVariableOp")
      .SetStaticShape(ReadShape)
      .SetKernel(ReadKernel)
      .SetGradient(PassGradient)
      .SetEffects(kReadsVariable)
      .SetGpu(GpuForwards());
  registry.Add("_ReadAgain")
      .SetStaticShape(ReadAgainShape)
      .SetKernel(ReadAgainKernel)
      .SetEffects(kReadsVariable)
      .SetGpu(GpuForwards());
  registry.Add("RefIdentity")
      .SetStaticShape(UnchangedShape)
      .SetKernel(ForwardKernel)
      .SetGradient(PassGradient)
      .SetEffects(kNoAccess)
      .SetGpu(GpuForwards());
  for (const char* name : {"VarIsInitializedOp", "IsVariableInitialized"}) {
    registry.Add(name)
        .SetStaticShape(ScalarShape)
        .SetKernel(IsInitializedKernel)
        .SetNotDifferentiable()
        .SetEffects(kReadsVariable)
        .SetGpu(kGpuMeasures);
  }
  for (const char* name : {"AssignVariableOp", "Assign"}) {
    registry.Add(name)
        .SetStaticShape(AssignShape)
        .SetKernel(AssignKernel)
        .SetNotDifferentiable()
        .SetEffects(kReplacesVariable)
        .SetGpu(GpuForwards());
  }
  const auto add_accumulate = [&](const char* name, KernelFunction kernel) -> OpEntry& {
    return registry.Add(name)
        .SetShape(AccumulateShape)
        .SetKernel(kernel)
        .SetNotDifferentiable()
        .SetEffects(kUpdatesVariable);
  };
  add_accumulate("AssignAddVariableOp", AssignAddKernel)
      .SetGpu(GpuApplies<"Add", AccumulateOnGpu>());
  registry.Add("DestroyResourceOp")
      .SetStaticShape(UnknownShape)
      .SetKernel(DestroyKernel)
      .SetEffects({StateKind::kVariable, Access::kDestroys})
      .SetGpu(GpuForwards());
  // Reads never copy here, so there is nothing to turn off.
  registry.Add("DisableCopyOnRead")
      .SetStaticShape(UnknownShape)
      .SetKernel(ForwardKernel)
      .SetEffects(kReadsVariable)
      .SetGpu(GpuForwards());
  if (kLite) return;
  registry.Add("VariableShape")
      .SetStaticShape(VariableShapeShape)
      .SetKernel(VariableShapeKernel)
      .SetNotDifferentiable()
      .SetEffects({.state = StateKind::kVariable, .access = Access::kReads, .only_measures = true})
      .SetGpu(kGpuMeasures);
  add_accumulate("AssignAdd", AssignAddKernel);
  add_accumulate("AssignSub", AssignSubKernel);
  add_accumulate("AssignSubVariableOp", AssignSubKernel)
      .SetGpu(GpuApplies<"Sub", AccumulateOnGpu>());
}

}  // namespace tensorloom
