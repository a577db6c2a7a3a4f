#include "framework/kernel_context.h"

#include "framework/shape_context.h"
#include "gpu/placed.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

DType Widened(DType dtype, Widen widen) {
  if (IsHalf(dtype)) return DType::kFloat32;
  return widen == Widen::kAll && IsSmallInteger(dtype) ? DType::kInt32 : dtype;
}

bool NeedsWidening(const BoundOp& bound) {
  const Widen widen = bound.op().widen;
  if (widen == Widen::kNone) return false;
  for (const DTypes* types : {&bound.input_types(), &bound.output_types()}) {
    for (const DType type : *types) {
      if (Widened(type, widen) != type) return true;
    }
  }
  return false;
}

void RunWidened(const Invocation& call, std::span<Shape> output_shapes) {
  const OpEntry& op = call.bound.op();
  for (Tensor& input : call.inputs) input = Cast(input, Widened(input.dtype(), op.widen));
  DTypes wide_types = call.bound.output_types();
  for (DType& type : wide_types) type = Widened(type, op.widen);
  KernelContext context(call, output_shapes, wide_types);
  op.kernel(context);
  for (size_t i = 0; i < wide_types.size(); ++i) {
    Tensor& output = call.outputs[i];
    if (output && output.dtype() == wide_types[i])
      output = Cast(output, call.bound.output_types()[i]);
  }
}

// Later kernels trust the declared types, so a wrong one must not get past here.
void FinishOutputs(const Invocation& call) {
  for (int i = 0; i < call.bound.num_outputs(); ++i) {
    const Tensor& output = call.outputs[i];
    if (!output) Fail(Code::kInternal, "The kernel did not set output ", i);
    const DType expected = call.bound.output_types()[i];
    TL_REQUIRE(output.dtype() == expected || call.bound.is_ref_output(i), "Output ", i, " is ",
               output.dtype(), ", but must be ", expected);
    output.Seal();
  }
}

void RunWithShapes(const Invocation& call, KernelFunction kernel, std::span<Shape> output_shapes) {
  const OpEntry& op = call.bound.op();
  if (kernel == nullptr) Fail(Code::kUnimplemented, "Op ", op.name(), " is not supported");
  if (op.shape_runs_before_kernel) {
    ShapeContext context(call.bound, call.inputs, output_shapes);
    op.shape(context);
  }
  if (NeedsWidening(call.bound) && !IsPlacedOnGpu()) {
    RunWidened(call, output_shapes);
  } else {
    KernelContext context(call, output_shapes, call.bound.output_types());
    kernel(context);
  }
  FinishOutputs(call);
}

}  // namespace

Tensor& KernelContext::Allocate(int index) { return Allocate(index, output_shapes_[index]); }

Tensor& KernelContext::AllocateZeros(int index) {
  return call_.outputs[index] = ZerosPlaced(output_type(index), output_shapes_[index]);
}

Tensor& KernelContext::Allocate(int index, Shape shape) {
  return call_.outputs[index] = AllocatePlaced(output_type(index), std::move(shape));
}

Tensor& KernelContext::AllocateOver(int index, std::initializer_list<int> candidate_inputs) {
  const Shape& shape = output_shapes_[index];
  for (const int candidate : candidate_inputs) {
    const Tensor& tensor = input(candidate);
    if (tensor.is_exclusive() && tensor.dtype() == output_type(index) &&
        static_cast<int64_t>(tensor.size()) == shape.num_elements()) {
      return call_.outputs[index] = tensor.View(0, shape);
    }
  }
  return Allocate(index);
}

Tensor& KernelContext::AllocateFrom(int index, int input_index) {
  const Tensor& tensor = input(input_index);
  return call_.outputs[index] = tensor.is_exclusive() ? tensor : ClonePlaced(tensor);
}

void KernelContext::SetOutput(int index, Tensor tensor) {
  call_.outputs[index] = std::move(tensor);
}

void RunKernel(const Invocation& call, KernelFunction kernel) {
  try {
    if (call.outputs.size() == 1) {
      Shape shape = Shape::Unknown();
      RunWithShapes(call, kernel, {&shape, 1});
    } else {
      // One spare, because ShapeContext tells the two modes apart by this pointer.
      std::vector<Shape> shapes(call.outputs.size() + 1, Shape::Unknown());
      RunWithShapes(call, kernel, shapes);
    }
  } catch (const std::exception&) {
    // A fusion of nodes has no signature, and has named the one at fault.
    if (kernel != nullptr && call.bound.op().encoded_def().empty()) throw;
    RethrowFromNode(call.bound.op().name(), call.node_name);
  }
}

void ForwardKernel(KernelContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, c.input(i));
}

void ReshapeKernel(KernelContext& c) { c.SetOutput(0, c.input(0).Reshaped(c.output_shape(0))); }

}  // namespace tensorloom
