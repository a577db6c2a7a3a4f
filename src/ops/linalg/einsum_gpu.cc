#include "ops/linalg/einsum_gpu.h"

#include <algorithm>

#include "compute/strided_copy.h"
#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "gpu/placed.h"
#include "gpu/product.h"
#include "ops/array/strided_read.h"
#include "ops/linalg/einsum_equation.h"
#include "ops/linalg/matmul_gpu.h"

namespace tensorloom {
namespace {

// Sums over the labels with which nothing else varies, in float32, and brings `strides` up to date.
Tensor SumOwnLabels(const EinsumAxes& axes, const Tensor& operand, Dims& strides,
                    const Dims& other_strides, const Dims& output_strides) {
  const Dims labels = LabelsIn(strides);
  AxisSet summed;
  Dims kept;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    summed[axis] = other_strides[labels[axis]] == 0 && output_strides[labels[axis]] == 0;
    if (!summed[axis]) kept.push_back(labels[axis]);
  }
  if (summed.none()) return operand;
  const Shape shape = axes.ShapeOf(labels);
  const Tensor dense = ReadStrided(operand, 0, shape.dims(), PickLabels(strides, labels), shape);
  strides = axes.StridesByLabel(kept, axes.ShapeOf(kept));
  return gpu::Reduce("Sum", gpu::ApplyApart({}, dense, DType::kFloat32), summed,
                     axes.ShapeOf(kept));
}

void EinsumKernel(KernelContext& c) {
  c.SetOutput(0, EinsumOnGpu(c.attrs().GetString("equation"), c.inputs()));
}

}  // namespace

Tensor EinsumOnGpu(std::string_view equation, std::span<const Tensor> inputs,
                   gpu::Epilogue epilogue) {
  const Shape shapes[] = {inputs.front().shape(), inputs.back().shape()};
  const EinsumAxes axes(EinsumEquation::Parse(equation), std::span(shapes, inputs.size()));
  const DType dtype = inputs[0].dtype();
  const Shape shape = axes.ShapeOf(axes.output);
  const auto size = static_cast<int64_t>(CheckedTensorSize(dtype, shape));
  if (inputs.front().empty() || inputs.back().empty()) return ZerosPlaced(dtype, shape);

  const Dims output = axes.StridesByLabel(axes.output, shape);
  const Dims kept = LabelsIn(output);
  const Dims sizes = PickLabels(axes.sizes, kept);
  // An output that repeats a label is 0 off that diagonal.
  const bool has_gaps = Shape(sizes).num_elements() < size;
  Dims left_strides = axes.StridesByLabel(axes.inputs[0], shapes[0]);
  Dims right_strides(output.size(), 0);
  if (inputs.size() == 2) right_strides = axes.StridesByLabel(axes.inputs[1], shapes[1]);
  const Tensor left = SumOwnLabels(axes, inputs[0], left_strides, right_strides, output);
  if (inputs.size() == 1) {
    const Tensor source = gpu::ApplyApart({}, left, dtype);
    const Dims strides = PickLabels(left_strides, kept);
    if (!has_gaps) return ReadStrided(source, 0, sizes, strides, shape);
    Tensor result = ZerosPlaced(dtype, shape);
    CopyElements(sizes, source, {0, strides}, result, {0, PickLabels(output, kept)});
    return result;
  }

  const Tensor right = SumOwnLabels(axes, inputs[1], right_strides, left_strides, output);
  gpu::Contraction contraction;
  contraction.has_gaps = has_gaps;
  Dims labels = kept;
  // The larger operand decides the order of the labels that are contracted.
  for (const int64_t label : LabelsIn(right.size() > left.size() ? right_strides : left_strides)) {
    if (output[label] == 0) labels.push_back(label);
  }
  for (const int64_t label : labels) {
    contraction.Add(axes.sizes[label], {left_strides[label], right_strides[label], output[label]});
  }
  return gpu::Contract(std::move(contraction), left, right, dtype, shape, epilogue);
}

constexpr GpuKernel kGpuEinsum = GpuMultiplies(EinsumKernel);

}  // namespace tensorloom
