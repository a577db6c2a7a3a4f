#include "runtime/gpu/placement.h"

#include "framework/variable.h"
#include "gpu/placed.h"
#include "runtime/fused/fusion.h"

namespace tensorloom {
namespace {

bool HasFloatArrays(std::span<const Tensor* const> inputs) {
  bool has_floats = false;
  bool has_arrays = false;
  for (const Tensor* input : inputs) {
    const DType dtype = ContentsOf(*input).dtype();
    has_floats |= dtype == DType::kFloat32 || dtype == DType::kFloat16;
    has_arrays |= ContentsOf(*input).rank() > 0;
  }
  return has_floats && has_arrays;
}

bool GoesToGpu(Site site, const Invocation& call) {
  if (site == Site::kGpu) return true;
  SmallVector<const Tensor*, 8> inputs;
  for (const Tensor& input : call.inputs) inputs.push_back(&input);
  return GoesToGpu(site, call.bound, inputs);
}

void Dispatch(const Invocation& call, const GpuKernel& kernel) {
  const GpuScope scope(call.bound.op().name(), call.node_name);
  RunKernel(call, kernel.run != nullptr ? kernel.run : call.bound.op().kernel);
  // A kernel may answer with a view of an input that is on the CPU.
  for (Tensor& output : call.outputs) {
    if (!output.is_on_device()) output = ClonePlaced(output);
  }
}

[[noreturn]] void FailMissing(const BoundOp& bound, bool has_kernel, const Tensor& missing) {
  const std::string_view op = bound.op().name();
  if (has_kernel) {
    Fail(Code::kFailedPrecondition, op, " reads its input of ", missing.dtype(), missing.shape(),
         " on the CPU, but it is on the GPU. Pass plain numbers, or `await tensor.toCpu()`");
  }
  Fail(Code::kUnimplemented, op, " has no WebGPU shader for (", StrJoin(bound.input_types(), ", "),
       "). Bring its inputs to the CPU with `await tensor.toCpu()`, or run it in a session on "
       "'webgpu', which does so itself");
}

}  // namespace

const Tensor& ContentsOf(const Tensor& tensor) {
  if (tensor.dtype() != DType::kResource || tensor.size() != 1) return tensor;
  const auto* variable = dynamic_cast<const Variable*>(*tensor.data<Object*>());
  return variable != nullptr && variable->is_initialized() ? variable->Read(variable->dtype())
                                                           : tensor;
}

bool ReadsOnHost(const BoundOp& bound, const GpuKernel& kernel, size_t input) {
  if (const Fusion* fusion = Fusion::Of(bound)) return fusion->IsParameter(input);
  return kernel.needs_on_host(input, bound.num_inputs());
}

std::vector<Tensor> MissingOnHost(std::span<const Tensor> values) {
  std::vector<Tensor> missing;
  for (const Tensor& value : values) {
    if (!value) continue;
    const Tensor& contents = ContentsOf(value);
    const auto shares = [&](const Tensor& other) { return &other.buffer() == &contents.buffer(); };
    if (!contents.buffer().has_host_copy() && std::ranges::none_of(missing, shares))
      missing.push_back(contents);
  }
  return missing;
}

void CopyToGpu(const Invocation& call) {
  try {
    for (const Tensor& input : call.inputs) {
      // One element travels with the command.
      if (input.size() > 1) input.buffer().device_memory();
    }
  } catch (const Error&) {
    RethrowFromNode(call.bound.op().name(), call.node_name);
  }
}

bool GoesToGpu(Site site, const BoundOp& bound, std::span<const Tensor* const> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (ContentsOf(*inputs[i]).is_on_device() && !ReadsOnHost(bound, *FindGpuKernel(bound), i)) {
      return true;
    }
  }
  const auto is_large = [](const Tensor* input) {
    return ContentsOf(*input).size() > kFewElements;
  };
  if (site == Site::kGpuIfLarge) return std::ranges::any_of(inputs, is_large);
  return site == Site::kGpuIfWorthIt && HasFloatArrays(inputs);
}

bool RunAt(Site site, const Invocation& call) {
  const GpuKernel& kernel = *FindGpuKernel(call.bound);
  if (site == Site::kAnywhere) {
    RunKernel(call);
    return kernel.passes_on() && !call.inputs.empty() &&
           (ContentsOf(call.inputs[0]).is_on_device() ||
            std::ranges::any_of(call.outputs, &Tensor::is_on_device));
  }
  const bool is_on_gpu = GoesToGpu(site, call);
  if (is_on_gpu) {
    Dispatch(call, kernel);
  } else {
    RunKernel(call);
  }
  return is_on_gpu;
}

void RunFollowingInputs(const Invocation& call) {
  const GpuKernel* kernel = FindGpuKernel(call.bound);
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor& contents = ContentsOf(call.inputs[i]);
    if (contents.buffer().has_host_copy()) continue;
    if (kernel == nullptr || ReadsOnHost(call.bound, *kernel, i)) {
      FailMissing(call.bound, kernel != nullptr, contents);
    }
  }
  if (kernel != nullptr && kernel->dispatches() && GoesToGpu(Site::kWithInputs, call)) {
    Dispatch(call, *kernel);
  } else {
    RunKernel(call);
  }
}

}  // namespace tensorloom
