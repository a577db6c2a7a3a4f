#include "ops/math/elementwise_gpu.h"

#include "framework/kernel_context.h"
#include "gpu/arithmetic.h"
#include "gpu/elements.h"
#include "gpu/tree.h"

namespace tensorloom {
namespace {

bool HasFormula(const BoundOp& bound) {
  if (bound.attrs().GetBoolOr("Truncate", false) && IsHalf(bound.output_types()[0])) return false;
  // A shader could not refuse to divide integers by zero.
  const bool divides = bound.op().name() == "FloorDiv" || bound.op().name() == "FloorMod";
  if (divides && !TakesGpuFloats(bound) && !bound.attrs().GetBoolOr("_has_positive_divisor", false))
    return false;
  return bound.num_outputs() == 1 && bound.attrs().GetBoolOr("incompatible_shape_error", true) &&
         gpu::CanMap(bound.op().name(), bound.input_types(), bound.output_types()[0]);
}

void ElementwiseKernel(KernelContext& c) {
  Shape shape;
  for (const Tensor& input : c.inputs()) shape = BroadcastShapes(shape, input.shape());
  const float setting = c.attrs().Has("alpha") ? c.attrs().GetFloat("alpha") : 0;
  c.SetOutput(0, gpu::Map(c.op_name(), c.inputs(), c.output_type(0), shape, setting));
}

// The first version's condition may be a vector that picks whole rows.
void SelectKernel(KernelContext& c) {
  const Tensor& values = c.input(1);
  const bool picks_rows = c.input(0).rank() == 1 && values.rank() > 1;
  const Tensor condition = picks_rows ? AlongAxis(c.input(0), 0, values.rank()) : c.input(0);
  c.SetOutput(
      0, gpu::Map("Select", {{condition, values, c.input(2)}}, values.dtype(), values.shape()));
}

void AddNKernel(KernelContext& c) {
  Tensor sum = c.input(0);
  const DType wide = IsHalf(sum.dtype()) ? DType::kFloat32 : sum.dtype();
  for (auto rest = c.inputs().subspan(1); !rest.empty();) {
    // The sums before and after take a buffer each.
    const size_t count = std::min<size_t>(rest.size(), gpu::kMaxBuffers - 2);
    gpu::Tree tree(rest.first(count));
    tree.operands.push_back(sum);
    rest = rest.subspan(count);
    auto total = static_cast<int64_t>(count);
    for (int64_t i = 0, end = total; i < end; ++i) total = tree.Add("AddV2", {total, i}, wide);
    if (rest.empty()) tree.terms.back().dtype = c.output_type(0);
    sum = tree.Run(sum.shape());
  }
  c.SetOutput(0, std::move(sum));
}

}  // namespace

bool GivesFloat32(const BoundOp& bound) {
  return bound.output_types()[0] == DType::kFloat32 && bound.input_types()[0] == DType::kFloat32;
}

bool TakesGpuFloats(const BoundOp& bound) { return IsGpuFloat(bound.input_types()[0]); }

bool CanAddOnGpu(const BoundOp& bound) {
  const DType dtype = bound.output_types()[0];
  return gpu::CanMap("AddV2", {dtype, dtype}, dtype);
}

Tensor AlongAxis(const Tensor& vector, int axis, int rank) {
  Dims dims(rank - axis, 1);
  dims[0] = static_cast<int64_t>(vector.size());
  return vector.Reshaped(Shape(std::move(dims)));
}

constexpr GpuKernel kGpuElementwise = {GpuKernel::Kind::kComputes, 0, ElementwiseKernel,
                                       HasFormula};
constexpr GpuKernel kGpuSelect = {GpuKernel::Kind::kComputes, 0, SelectKernel, HasFormula};
constexpr GpuKernel kGpuAddN = {GpuKernel::Kind::kComputes, 0, AddNKernel, CanAddOnGpu};

}  // namespace tensorloom
