#include "runtime/gpu/placement.h"

#include "framework/variable.h"
#include "gpu/placed.h"

namespace tensorloom {
namespace {

// Whether the op is worth moving to the GPU although its inputs are on the CPU.
bool IsWorthUploading(const GpuKernel& kernel, std::span<const Tensor> inputs) {
  if (kernel.kind == GpuKernel::Kind::kIndexes) return true;
  bool has_floats = false;
  bool has_arrays = false;
  for (const Tensor& input : inputs) {
    has_floats |= ContentsOf(input).dtype() == DType::kFloat32;
    has_arrays |= ContentsOf(input).rank() > 0;
  }
  return has_floats && has_arrays;
}

bool ShouldDispatch(const GpuKernel& kernel, std::span<const Tensor> inputs, DevicePolicy policy) {
  if (policy == DevicePolicy::kCpu) return false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!kernel.needs_on_host(i, inputs.size()) && ContentsOf(inputs[i]).is_on_device())
      return true;
  }
  return policy == DevicePolicy::kGpu && IsWorthUploading(kernel, inputs);
}

}  // namespace

const Tensor& ContentsOf(const Tensor& tensor) {
  if (tensor.dtype() != DType::kResource || tensor.size() != 1) return tensor;
  const auto* variable = dynamic_cast<const Variable*>(*tensor.data<Object*>());
  return variable != nullptr && variable->is_initialized() ? variable->Read(variable->dtype())
                                                           : tensor;
}

Placement Place(const BoundOp& bound, std::span<const Tensor> inputs, DevicePolicy policy) {
  const GpuKernel* kernel = FindGpuKernel(bound);
  if (kernel != nullptr && kernel->dispatches() && !ShouldDispatch(*kernel, inputs, policy)) {
    kernel = nullptr;
  }
  Placement placement{kernel, {}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& contents = ContentsOf(inputs[i]);
    if (contents.buffer().has_host_copy()) continue;
    if (kernel == nullptr || kernel->needs_on_host(i, inputs.size())) {
      placement.missing.push_back(contents);
    }
  }
  return placement;
}

bool RunPlaced(const Invocation& call, const Placement& placement) {
  const GpuKernel* kernel = placement.kernel;
  if (kernel == nullptr || !kernel->dispatches()) {
    RunKernel(call);
    return kernel != nullptr && kernel->kind == GpuKernel::Kind::kForwards &&
           !call.inputs.empty() && ContentsOf(call.inputs[0]).is_on_device();
  }
  const GpuScope scope(call.bound.op().name(), call.node_name);
  RunKernel(call, kernel->run != nullptr ? kernel->run : call.bound.op().kernel);
  // A kernel may answer with a view of an input that is on the CPU.
  for (Tensor& output : call.outputs) {
    if (!output.is_on_device()) output = ClonePlaced(output);
  }
  return true;
}

void RunFollowingInputs(const Invocation& call) {
  const Placement placement = Place(call.bound, call.inputs, DevicePolicy::kFollowInputs);
  if (placement.missing.empty()) {
    RunPlaced(call, placement);
    return;
  }
  const std::string_view op = call.bound.op().name();
  const Tensor& missing = placement.missing[0];
  if (FindGpuKernel(call.bound) != nullptr) {
    Fail(Code::kFailedPrecondition, op, " reads its input of ", missing.dtype(), missing.shape(),
         " on the CPU, but it is on the GPU. Pass plain numbers, or `await tensor.toCpu()`");
  }
  Fail(Code::kUnimplemented, op, " has no WebGPU shader for (",
       StrJoin(call.bound.input_types(), ", "),
       "). Bring its inputs to the CPU with `await tensor.toCpu()`, or run it in a session on "
       "'webgpu', which does so itself");
}

}  // namespace tensorloom
