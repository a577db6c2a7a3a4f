#include "ops/array/fill_gpu.h"

#include <numeric>

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "gpu/placed.h"
#include "ops/math/elementwise_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

void FillKernel(KernelContext& c) {
  Tensor& result = c.Allocate(0);
  CopyElements({static_cast<int64_t>(result.size())}, c.input(1), {0, {0}}, result, {0, {1}});
}

void ZerosLikeKernel(KernelContext& c) {
  c.SetOutput(0, ZerosPlaced(c.output_type(0), c.input(0).shape()));
}

bool CanEncodeOneHot(const BoundOp& bound) {
  const DType dtype = bound.output_types()[0];
  return IsIndex(bound.input_types()[0]) &&
         gpu::CanMap("Select", {DType::kBool, dtype, dtype}, dtype);
}

void OneHotKernel(KernelContext& c) {
  const int axis = NormalizeAxis(c.attrs().GetInt("axis"), c.output_shape(0).rank());
  c.SetOutput(0, OneHotOnGpu(c.input(0), axis, c.output_shape(0), c.input(2), c.input(3)));
}

}  // namespace

Tensor OneHotOnGpu(const Tensor& indices, int axis, const Shape& shape, const Tensor& on,
                   const Tensor& off) {
  if (shape.num_elements() == 0) return Tensor::OnDevice(on.dtype(), shape);
  Tensor positions(DType::kInt32, {shape.dim(axis)});
  const std::span numbers = positions.mutable_values<int32_t>();
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor operands[] = {indices.Reshaped(shape.WithDim(axis, 1)),
                             AlongAxis(Cast(positions, indices.dtype()), axis, shape.rank())};
  const Tensor is_on = gpu::Map("Equal", operands, DType::kBool, shape);
  return gpu::Map("Select", {{is_on, on, off}}, on.dtype(), shape);
}

constexpr GpuKernel kGpuFill = {GpuKernel::Kind::kComputes, 0b1, FillKernel};
constexpr GpuKernel kGpuZerosLike = {GpuKernel::Kind::kComputes, 0, ZerosLikeKernel};
constexpr GpuKernel kGpuOneHot = {GpuKernel::Kind::kComputes, 0b10, OneHotKernel, CanEncodeOneHot};

}  // namespace tensorloom
