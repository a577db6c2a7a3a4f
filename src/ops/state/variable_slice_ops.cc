// Reading and writing parts of a variable, at a cost that does not depend on the rest of it. Every
// index is checked before anything is written.
#include "base/edition.h"
#include "compute/broadcast.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "ops/array/gather.h"
#include "ops/array/gather_gradient.h"
#include "ops/array/scatter.h"
#include "ops/array/strided_slice.h"
#include "ops/math/elementwise.h"
#include "ops/state/variable_access.h"
#include "ops/state/variable_gpu.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

// The op gathers along the first axis after the batch dimensions.
int64_t GatherAxis(const Attrs& attrs, int indices_rank) {
  const int64_t batch_dims = attrs.GetInt("batch_dims");
  return batch_dims < 0 ? batch_dims + indices_rank : batch_dims;
}

void ResourceGatherShape(ShapeContext& c) {
  if (!c.input(1).has_rank()) return;
  const int64_t axis = GatherAxis(c.attrs(), c.input(1).rank());
  c.SetOutput(0, GatherResultShape(VariableInputShape(c), c.input(1), axis, axis));
}

void ResourceGatherKernel(KernelContext& c) {
  const Tensor& table = VariableInput(c).Read(c.output_type(0));
  const int64_t axis = GatherAxis(c.attrs(), c.input(1).rank());
  GatherInto(table, c.input(1), axis, axis, c.Allocate(0));
}

void ResourceGatherGradient(GradientContext& c) { SetGatherGradient(c); }

// The shape of the updates, unless they are one scalar for all.
Shape RowUpdatesShape(const Shape& variable, const Shape& indices) {
  variable.RequireRankAtLeast(1, "The variable");
  return indices.Concat(variable.Slice(1));
}

void ScatterShape(ShapeContext& c) {
  const Shape expected = RowUpdatesShape(VariableInputShape(c), c.input(1));
  TL_REQUIRE(c.input(2).is_scalar() || c.input(2).IsCompatibleWith(expected),
             "updates must be a scalar or have shape ", expected, ", but has shape ", c.input(2));
  ForwardReferenceShape(c);
}

template <class Apply>
void ScatterIntoRows(KernelContext& c, Apply apply) {
  Variable& variable = VariableInput(c);
  const DType dtype = c.input(2).dtype();
  const Shape shape = variable.Read(dtype).shape();
  const Tensor rows = CheckIndices(c.input(1), shape.dim(0));
  const Shape full = RowUpdatesShape(shape, c.input(1).shape());
  const Tensor updates =
      c.input(2).shape() == full ? c.input(2) : TensorAttr::Filled(c.input(2), full).Expand();
  Tensor& target = variable.Mutate(dtype);
  apply(rows.values<uint32_t>(), updates, target);
  target.Seal();
  ForwardReference(c);
}

template <ScatterMode kMode>
void ScatterKernel(KernelContext& c) {
  ScatterIntoRows(c, [](std::span<const uint32_t> rows, const Tensor& updates, Tensor& target) {
    ScatterRows(kMode, rows, updates, target);
  });
}

void ScatterScaleKernel(KernelContext& c) {
  const bool divides = c.op_name().ends_with("Div");
  const DType dtype = c.input(2).dtype();
  if (divides && IsInteger(dtype)) {
    const Dims divisors = c.input(2).ToInts();
    TL_REQUIRE(std::find(divisors.begin(), divisors.end(), 0) == divisors.end(),
               "updates must not contain 0");
  }
  const DType wide = RowTypeFor(dtype);
  const RowFunction scale = GetRow(divides ? "Div" : "Mul", wide);
  ScatterIntoRows(c, [&](std::span<const uint32_t> rows, const Tensor& updates, Tensor& target) {
    const Shape row_shape = target.shape().Slice(1);
    const auto row_size = static_cast<size_t>(row_shape.num_elements());
    for (size_t i = 0; i < rows.size(); ++i) {
      const Tensor factor = Cast(updates.View(i * row_size, row_shape), wide);
      Tensor row = Cast(target.View(rows[i] * row_size, row_shape), wide);
      BroadcastRows(scale, {&row, &factor}, row);
      if (wide != dtype)
        ScatterRows(ScatterMode::kUpdate, rows.subspan(i, 1), Cast(row, dtype), target);
    }
  });
}

// A vector of indices stands for one index vector of length 1 each.
Shape IndexVectorsShape(const Shape& indices) {
  return indices.rank() == 1 ? indices.WithNewDim(1, 1) : indices;
}

void ScatterNdShape(ShapeContext& c) {
  CheckScatterNdShapes(VariableInputShape(c), IndexVectorsShape(c.input(1)), c.input(2));
  ForwardReferenceShape(c);
}

template <ScatterMode kMode>
void ScatterNdKernel(KernelContext& c) {
  Variable& variable = VariableInput(c);
  const DType dtype = c.input(2).dtype();
  const Tensor indices = c.input(1).Reshaped(IndexVectorsShape(c.input(1).shape()));
  const std::vector<uint32_t> rows =
      ScatterNdRows(variable.Read(dtype).shape(), indices, c.attrs());
  Tensor& target = variable.Mutate(dtype);
  ScatterRows(kMode, rows, c.input(2), target);
  target.Seal();
  ForwardReference(c);
}

void SliceAssignShape(ShapeContext& c) {
  RequireAssignable(c.input(4), SliceShape(c, VariableInputShape(c)));
  ForwardReferenceShape(c);
}

void SliceAssignKernel(KernelContext& c) {
  // A value that is a view of the variable shares its buffer, which Mutate therefore copies.
  Tensor& target = VariableInput(c).Mutate(c.input(4).dtype());
  AssignSlice(ResolveSlice(c, target.shape()), c.input(4), target);
  target.Seal();
  ForwardReference(c);
}

// The op for reference variables, and the one for resource variables, which it returns.
OpEntry& AddBoth(OpRegistry& registry, std::string_view name, ShapeFunction shape,
                 KernelFunction kernel) {
  const auto add = [&](const char* prefix) -> OpEntry& {
    return registry.Add(StrCat(prefix, name))
        .SetShape(shape)
        .SetKernel(kernel)
        .SetNotDifferentiable()
        .SetEffects(kUpdatesVariable);
  };
  add("");
  return add("Resource");
}

template <ScatterMode kMode, RuleName kRule>
void AddScatters(OpRegistry& registry) {
  const char* mode = kRule.text.data();
  AddBoth(registry, StrCat("Scatter", mode), ScatterShape, ScatterKernel<kMode>)
      .SetGpu(GpuApplies<kRule, ScatterRowsOnGpu>());
  AddBoth(registry, StrCat("ScatterNd", mode), ScatterNdShape, ScatterNdKernel<kMode>);
}

}  // namespace

void RegisterVariableSliceOps(OpRegistry& registry) {
  registry.Add("ResourceGather")
      .SetShape(ResourceGatherShape)
      .SetKernel(ResourceGatherKernel)
      .SetGradient(ResourceGatherGradient)
      .SetEffects(kReadsVariable)
      .SetGpu(GpuGathers());
  if (kLite) return;
  AddScatters<ScatterMode::kUpdate, "Update">(registry);
  AddScatters<ScatterMode::kAdd, "Add">(registry);
  AddScatters<ScatterMode::kSub, "Sub">(registry);
  AddScatters<ScatterMode::kMin, "Min">(registry);
  AddScatters<ScatterMode::kMax, "Max">(registry);
  AddBoth(registry, "ScatterMul", ScatterShape, ScatterScaleKernel)
      .SetGpu(GpuApplies<"Mul", ScatterRowsOnGpu>());
  AddBoth(registry, "ScatterDiv", ScatterShape, ScatterScaleKernel);
  AddBoth(registry, "StridedSliceAssign", SliceAssignShape, SliceAssignKernel)
      .SetGpu(GpuIndexes(0b1110));
}

}  // namespace tensorloom
