// Stacks, on which a first-generation loop leaves each iteration's values for its gradient.
#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/list/elements_gpu.h"

namespace tensorloom {
namespace {

// Only its handles hold it, so it is freed when the run ends.
struct Stack : Object {
  DType dtype = DType::kInvalid;
  // Negative if there is no limit.
  int64_t max_size = -1;
  bool is_closed = false;
  std::vector<Tensor> elements;
};

Stack& OpenStack(const KernelContext& c) {
  auto& stack = c.input(0).object<Stack>("a stack");
  TL_REQUIRE(!stack.is_closed, "The stack has already been closed");
  return stack;
}

void StackKernel(KernelContext& c) {
  const auto stack = MakeRef<Stack>();
  stack->dtype = c.attrs().GetType("elem_type");
  stack->max_size = c.input(0).ToInt("max_size");
  c.SetOutput(0, Tensor::Handle(DType::kResource, stack));
}

void PushShape(ShapeContext& c) { c.SetOutput(0, c.input(1)); }

void PushKernel(KernelContext& c) {
  Stack& stack = OpenStack(c);
  TL_REQUIRE(c.input(1).dtype() == stack.dtype, "The stack holds ", stack.dtype, ", but elem is ",
             c.input(1).dtype());
  TL_REQUIRE(std::ssize(stack.elements) != stack.max_size, "The stack overflowed its max_size of ",
             stack.max_size);
  stack.elements.push_back(c.input(1));
  c.SetOutput(0, c.input(1));
}

void PopKernel(KernelContext& c) {
  Stack& stack = OpenStack(c);
  TL_REQUIRE(!stack.elements.empty(), "Trying to pop from an empty stack");
  c.SetOutput(0, std::move(stack.elements.back()));
  stack.elements.pop_back();
}

void CloseKernel(KernelContext& c) {
  auto& stack = c.input(0).object<Stack>("a stack");
  stack.elements.clear();
  stack.is_closed = true;
}

}  // namespace

void RegisterStackOps(OpRegistry& registry) {
  const auto add = [&](const char* name, ShapeFunction shape, KernelFunction kernel,
                       Access access) -> OpEntry& {
    return registry.Add(name)
        .SetStaticShape(shape)
        .SetKernel(kernel)
        .SetNotDifferentiable()
        .SetEffects({StateKind::kOther, access});
  };
  add("StackV2", ScalarShape, StackKernel, Access::kOpens);
  add("StackPushV2", PushShape, PushKernel, Access::kUpdates).SetGpu(GpuHolds());
  add("StackPopV2", UnknownShape, PopKernel, Access::kUpdates).SetGpu(GpuHolds());
  add("StackCloseV2", UnknownShape, CloseKernel, Access::kDestroys);
}

}  // namespace tensorloom
