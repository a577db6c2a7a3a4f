// Element-wise ops, reductions, products and losses on the GPU.
#include <numeric>

#include "gpu/arithmetic.h"
#include "gpu/indexing.h"
#include "runtime/gpu/kernel_table.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

using gpu::Map;

bool GivesFloat32(const BoundOp& bound) {
  return bound.output_types()[0] == DType::kFloat32 && bound.input_types()[0] == DType::kFloat32;
}

bool HasFormula(const BoundOp& bound) {
  return bound.num_outputs() == 1 && bound.attrs().GetBoolOr("incompatible_shape_error", true) &&
         gpu::CanMap(bound.op().name(), bound.input_types(), bound.output_types()[0]);
}

// `vector`, shaped so that it broadcasts along `axis` of a tensor of that rank.
Tensor AlongAxis(const Tensor& vector, int axis, int rank) {
  Dims dims(rank - axis, 1);
  dims[0] = static_cast<int64_t>(vector.size());
  return vector.Reshaped(Shape(std::move(dims)));
}

void ElementwiseKernel(KernelContext& c) {
  Shape shape;
  for (const Tensor& input : c.inputs()) shape = BroadcastShapes(shape, input.shape());
  const float setting = c.attrs().Has("alpha") ? c.attrs().GetFloat("alpha") : 0;
  c.SetOutput(0, Map(c.op_name(), c.inputs(), c.output_type(0), shape, setting));
}

// The first version's condition may be a vector that picks whole rows.
void SelectKernel(KernelContext& c) {
  const Tensor& values = c.input(1);
  const bool picks_rows = c.input(0).rank() == 1 && values.rank() > 1;
  const Tensor condition = picks_rows ? AlongAxis(c.input(0), 0, values.rank()) : c.input(0);
  c.SetOutput(0, Map("Select", {{condition, values, c.input(2)}}, values.dtype(), values.shape()));
}

bool CanAdd(const BoundOp& bound) {
  const DType dtype = bound.output_types()[0];
  return gpu::CanMap("AddV2", {dtype, dtype}, dtype);
}

void AddNKernel(KernelContext& c) {
  Tensor sum = c.input(0);
  for (const Tensor& term : c.inputs().subspan(1)) sum = Map("AddV2", {sum, term});
  c.SetOutput(0, std::move(sum));
}

int ChannelAxis(const KernelContext& c) {
  return c.attrs().GetString("data_format") == "NCHW" ? 1 : c.input(0).rank() - 1;
}

void BiasAddKernel(KernelContext& c) {
  const Tensor& value = c.input(0);
  c.SetOutput(0, Map("AddV2", {value, AlongAxis(c.input(1), ChannelAxis(c), value.rank())}));
}

void BiasAddGradKernel(KernelContext& c) {
  const AxisSet others = AxisSet().set().reset(ChannelAxis(c));
  c.SetOutput(0, gpu::Reduce("Sum", c.input(0), others, c.output_shape(0)));
}

bool CanReduce(const BoundOp& bound) {
  return gpu::CanReduce(bound.op().name(), bound.output_types()[0]);
}

Tensor ReduceInput(const KernelContext& c, std::string_view op) {
  const Tensor& input = c.input(0);
  AxisSet axes;
  for (const int64_t axis : c.input(1).ToInts()) axes.set(NormalizeAxis(axis, input.rank()));
  return gpu::Reduce(op, input, axes, c.output_shape(0));
}

void ReduceKernel(KernelContext& c) { c.SetOutput(0, ReduceInput(c, c.op_name())); }

void MeanKernel(KernelContext& c) {
  const Tensor sums = ReduceInput(c, "Sum");
  const size_t terms = sums.empty() ? 0 : c.input(0).size() / sums.size();
  c.SetOutput(0, Map("RealDiv", {sums, Tensor::Scalar(static_cast<float>(terms))}));
}

void L2LossKernel(KernelContext& c) {
  const Tensor sum = gpu::Reduce("Sum", Map("Square", {c.input(0)}), AxisSet().set(), {});
  c.SetOutput(0, Map("Mul", {sum, Tensor::Scalar(0.5F)}));
}

bool CanFindExtremes(const BoundOp& bound) {
  return gpu::CanReduce("Sum", bound.input_types()[0]) && IsIndex(bound.output_types()[0]);
}

void ExtremeKernel(KernelContext& c) {
  const int axis = NormalizeAxis(c.input(1).ToInt("dimension"), c.input(0).rank());
  gpu::FindExtremes(c.op_name(), c.input(0), axis, c.Allocate(0));
}

void SoftmaxKernel(KernelContext& c) { c.SetOutput(0, gpu::Softmax(c.op_name(), c.input(0))); }

void MatMulKernel(KernelContext& c) {
  const bool is_batch = c.attrs().Has("adj_x");
  gpu::MatMul(c.input(0), c.attrs().GetBool(is_batch ? "adj_x" : "transpose_a"), c.input(1),
              c.attrs().GetBool(is_batch ? "adj_y" : "transpose_b"), c.Allocate(0));
}

// `on` where the position along `axis` of `shape` is the index, and `off` elsewhere.
Tensor OneHot(const Tensor& indices, int axis, const Shape& shape, const Tensor& on,
              const Tensor& off) {
  if (shape.num_elements() == 0) return Tensor::OnDevice(on.dtype(), shape);
  Tensor positions(DType::kInt32, {shape.dim(axis)});
  const std::span numbers = positions.mutable_values<int32_t>();
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor operands[] = {indices.Reshaped(shape.WithDim(axis, 1)),
                             AlongAxis(Cast(positions, indices.dtype()), axis, shape.rank())};
  const Tensor is_on = Map("Equal", operands, DType::kBool, shape);
  return Map("Select", {{is_on, on, off}}, on.dtype(), shape);
}

bool CanEncodeOneHot(const BoundOp& bound) {
  const DType dtype = bound.output_types()[0];
  return IsIndex(bound.input_types()[0]) &&
         gpu::CanMap("Select", {DType::kBool, dtype, dtype}, dtype);
}

void OneHotKernel(KernelContext& c) {
  const int axis = NormalizeAxis(c.attrs().GetInt("axis"), c.output_shape(0).rank());
  c.SetOutput(0, OneHot(c.input(0), axis, c.output_shape(0), c.input(2), c.input(3)));
}

void SparseCrossEntropyKernel(KernelContext& c) {
  const Tensor& logits = c.input(0);
  // Gathering the labels' own numbers is what checks them.
  Tensor classes(DType::kInt32, {logits.dim(1)});
  const std::span numbers = classes.mutable_values<int32_t>();
  std::iota(numbers.begin(), numbers.end(), 0);
  Tensor labels = Tensor::OnDevice(DType::kInt32, c.input(1).shape());
  gpu::Gather({.limit = classes.size(), .count = labels.size(), .slice_bytes = sizeof(int32_t)},
              classes, gpu::Indices::Along(c.input(1), logits.dim(1), "labels"), labels);

  const Tensor wanted =
      OneHot(labels, 1, logits.shape(), Tensor::Scalar(1.0F), Tensor::Scalar(0.0F));
  const Tensor logs = gpu::Softmax("LogSoftmax", logits);
  const Tensor picked = gpu::Reduce("Sum", Map("MulNoNan", {logs, wanted}), 0b10, labels.shape());
  c.SetOutput(0, Map("Neg", {picked}));
  c.SetOutput(1, Map("Sub", {Map("Exp", {logs}), wanted}));
}

void CrossEntropyKernel(KernelContext& c) {
  const Shape& shape = c.output_shape(1);
  const Tensor logs =
      gpu::Softmax("LogSoftmax", Map("Snapshot", c.inputs().first(1), DType::kFloat32, shape));
  const Tensor sums = gpu::Reduce("Sum", Map("Mul", {logs, c.input(1)}), 0b10, c.output_shape(0));
  c.SetOutput(0, Map("Neg", {sums}));
  c.SetOutput(1, Map("Sub", {Map("Exp", {logs}), c.input(1)}));
}

}  // namespace

GpuKernel ElementwiseGpuKernel() {
  return {.kind = GpuKernel::Kind::kComputes, .run = ElementwiseKernel, .accepts = HasFormula};
}

void AddMathKernels(GpuKernelTable& table) {
  using enum GpuKernel::Kind;
  table.Add({"Select"}, {kComputes, 0, SelectKernel, HasFormula});
  table.Add({"AddN"}, {kComputes, 0, AddNKernel, CanAdd});
  table.Add({"BiasAdd"}, {kComputes, 0, BiasAddKernel, CanAdd});
  table.Add({"BiasAddGrad"}, {kComputes, 0, BiasAddGradKernel, GivesFloat32});
  table.Add({"Sum", "Prod", "Max", "Min", "All", "Any"},
            {kComputes, 0b10, ReduceKernel, CanReduce});
  table.Add({"Mean"}, {kComputes, 0b10, MeanKernel, GivesFloat32});
  table.Add({"L2Loss"}, {kComputes, 0, L2LossKernel, GivesFloat32});
  table.Add({"ArgMax", "ArgMin"}, {kComputes, 0b10, ExtremeKernel, CanFindExtremes});
  table.Add({"Softmax", "LogSoftmax"}, {kComputes, 0, SoftmaxKernel, GivesFloat32});
  table.Add({"MatMul", "BatchMatMul", "BatchMatMulV2"}, {kComputes, 0, MatMulKernel, GivesFloat32});
  table.Add({"OneHot"}, {kComputes, 0b10, OneHotKernel, CanEncodeOneHot});
  table.Add({"SoftmaxCrossEntropyWithLogits"}, {kComputes, 0, CrossEntropyKernel, GivesFloat32});
  table.Add({"SparseSoftmaxCrossEntropyWithLogits"},
            {kComputes, 0, SparseCrossEntropyKernel, GivesFloat32});
}

}  // namespace tensorloom
