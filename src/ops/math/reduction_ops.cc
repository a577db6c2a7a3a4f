// Ops that combine all the elements along some axes.
#include "base/edition.h"
#include "compute/broadcast.h"
#include "compute/reduce.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduction_gpu.h"
#include "ops/math/reduction_gradients.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

AxisSet ToAxisSet(const Dims& axes, int rank) {
  AxisSet set;
  for (const int64_t axis : axes) {
    const int index = NormalizeAxis(axis, rank, "reduction axis");
    TL_REQUIRE(!set[index], "The reduction axes ", axes, " name dimension ", index, " twice");
    set[index] = true;
  }
  return set;
}

void ReductionShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  if (!input.has_rank()) return;
  TL_REQUIRE(input.rank() <= kMaxRank, "Cannot reduce a tensor of rank ", input.rank());
  const bool keep_dims = c.attrs().GetBool("keep_dims");
  const std::optional<Dims> axes = c.IntValues(1);
  if (!axes) {
    const int64_t count = c.input(1).num_elements();
    if (keep_dims) {
      c.SetOutput(0, Shape::UnknownOfRank(input.rank()));
    } else if (count != kUnknownDim) {
      c.SetOutput(0, Shape::UnknownOfRank(input.rank() - count));
    }
    return;
  }
  const AxisSet reduced = ToAxisSet(*axes, input.rank());
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!reduced[axis]) {
      dims.push_back(input.dims()[axis]);
    } else if (keep_dims) {
      dims.push_back(1);
    }
  }
  c.SetOutput(0, Shape(std::move(dims)));
}

// Reduces `values`, which has the input's shape, over the op's axes.
Tensor ReduceLikeInput(const KernelContext& c, Reduction reduction, const Tensor& values) {
  return Reduce(reduction, values, ToAxisSet(c.input(1).ToInts(), values.rank()),
                c.output_shape(0));
}

Tensor Apply(std::string_view op, std::initializer_list<const Tensor*> inputs) {
  const Tensor& first = **inputs.begin();
  Tensor result(first.dtype(), first.shape());
  BroadcastRows(GetRow(op, first.dtype()), inputs, result);
  return result;
}

template <Reduction kReduction>
void ReductionKernel(KernelContext& c) {
  c.SetOutput(0, ReduceLikeInput(c, kReduction, c.input(0)));
}

void MeanKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const DType dtype = input.dtype();
  // The mean of nothing is NaN only for floats.
  if (input.empty() && !IsFloat(dtype)) {
    c.AllocateZeros(0);
    return;
  }
  const DType wide = IsInteger(dtype) && dtype != DType::kUInt64 ? DType::kInt64 : dtype;
  const Tensor sum = ReduceLikeInput(c, Reduction::kSum, Cast(input, wide));
  const uint64_t terms = input.empty() ? 0 : input.size() / sum.size();
  const Tensor count = Cast(Tensor::Scalar(terms), wide);
  c.SetOutput(0, Cast(Apply("Div", {&sum, &count}), dtype));
}

Tensor SquaredMagnitudes(const Tensor& x) {
  const DType dtype = IsSmallInteger(x.dtype()) ? DType::kInt32 : x.dtype();
  const Tensor wide = Cast(x, dtype);
  const Tensor zero = Tensor::Zeros(dtype, {});
  return Cast(Apply("SquaredDifference", {&wide, &zero}), x.dtype());
}

void EuclideanNormKernel(KernelContext& c) {
  const DType dtype = c.output_type(0);
  const Tensor sum = Cast(ReduceLikeInput(c, Reduction::kSum, SquaredMagnitudes(c.input(0))),
                          IsInteger(dtype) ? DType::kFloat64 : dtype);
  c.SetOutput(0, Cast(Apply("Sqrt", {&sum}), dtype));
}

void L2LossKernel(KernelContext& c) {
  const Tensor sum = Reduce(Reduction::kSum, Apply("Square", {&c.input(0)}), AxisSet().set(), {});
  const Tensor half = Cast(Tensor::Scalar(0.5F), sum.dtype());
  c.SetOutput(0, Apply("Mul", {&sum, &half}));
}

}  // namespace

void RegisterReductionOps(OpRegistry& registry) {
  const auto add = [&](const char* name, KernelFunction kernel) -> OpEntry& {
    return registry.Add(name).SetShape(ReductionShape).SetKernel(kernel, Widen::kHalves);
  };
  add("Sum", ReductionKernel<Reduction::kSum>).SetGradient(SumGradient).SetGpu(kGpuReduce);
  add("Prod", ReductionKernel<Reduction::kProduct>).SetGradient(ProdGradient).SetGpu(kGpuReduce);
  add("Max", ReductionKernel<Reduction::kMax>).SetGradient(ExtremeGradient).SetGpu(kGpuReduce);
  add("Min", ReductionKernel<Reduction::kMin>).SetGradient(ExtremeGradient).SetGpu(kGpuReduce);
  add("Any", ReductionKernel<Reduction::kMax>).SetNotDifferentiable().SetGpu(kGpuReduce);
  add("All", ReductionKernel<Reduction::kMin>).SetNotDifferentiable().SetGpu(kGpuReduce);
  add("Mean", MeanKernel).SetGradient(MeanGradient).SetGpu(kGpuReduce);
  if (kLite) return;
  add("EuclideanNorm", EuclideanNormKernel)
      .SetGradient(EuclideanNormGradient)
      .SetGpu(kGpuEuclideanNorm);
  registry.Add("L2Loss")
      .SetShape(ScalarShape)
      .SetKernel(L2LossKernel, Widen::kHalves)
      .SetGradient([](GradientContext& c) { c.Set(0, c.input(0) * c.upstream()); })
      .SetGpu(kGpuL2Loss);
}

}  // namespace tensorloom
