// What a kernel sees: its inputs, and its outputs' shapes as the shape function gave them.
#pragma once

#include "framework/bound_op.h"
#include "framework/environment.h"

namespace tensorloom {

// One run of a bound op. The caller owns the tensors.
struct Invocation {
  const BoundOp& bound;
  // Empty for an eager op.
  std::string_view node_name;
  Environment& environment;
  // An input whose buffer nobody else holds may be overwritten.
  std::span<Tensor> inputs;
  std::span<Tensor> outputs;
};

class KernelContext : public OpContext {
 public:
  KernelContext(const Invocation& call, std::span<Shape> output_shapes, const DTypes& output_types)
      : OpContext(call.bound),
        call_(call),
        output_shapes_(output_shapes),
        output_types_(output_types) {}

  std::string_view node_name() const { return call_.node_name; }
  Environment& environment() const { return call_.environment; }

  // A reference input arrives as a resource handle to its Variable.
  const Tensor& input(int index) const { return call_.inputs[index]; }
  std::span<const Tensor> inputs() const { return call_.inputs; }
  // After widening.
  DType output_type(int index) const { return output_types_[index]; }
  const Shape& output_shape(int index) const { return output_shapes_[index]; }

  // Allocates an output, uninitialised, in the shape that the shape function gave.
  Tensor& Allocate(int index);
  Tensor& AllocateZeros(int index);
  // For a shape that depends on the data.
  Tensor& Allocate(int index, Shape shape);
  // Like Allocate, but takes over the buffer of one of those inputs if nothing else holds it and it
  // has the same dtype and size. The input stays readable, so the kernel must allow for aliasing.
  Tensor& AllocateOver(int index, std::initializer_list<int> candidate_inputs);
  // An output that starts with an input's contents: its very buffer if nothing else holds that.
  Tensor& AllocateFrom(int index, int input_index);
  // For an input, a view or any other finished tensor.
  void SetOutput(int index, Tensor tensor);

 private:
  const Invocation& call_;
  std::span<Shape> output_shapes_;
  const DTypes& output_types_;
};

// Runs the shape function, then the kernel. Errors name the op and the node.
void RunKernel(const Invocation& call, KernelFunction kernel);
inline void RunKernel(const Invocation& call) { RunKernel(call, call.bound.op().kernel); }

// Kernels that many ops share.

// Each output is the input of the same number.
void ForwardKernel(KernelContext& c);
// Output 0 is input 0, viewed in the shape that the shape function gave.
void ReshapeKernel(KernelContext& c);

}  // namespace tensorloom
