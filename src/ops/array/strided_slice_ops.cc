// Ops that read or replace a strided slice of a tensor.
#include "base/edition.h"
#include "framework/common_effects.h"
#include "framework/common_gpu_kernels.h"
#include "ops/array/shape_arithmetic.h"
#include "ops/array/strided_read.h"
#include "ops/array/strided_slice.h"

namespace tensorloom {
namespace {

void StridedSliceShape(ShapeContext& c) { c.SetOutput(0, SliceShape(c, c.input(0))); }

void StridedSliceKernel(KernelContext& c) {
  const SliceGeometry slice = ResolveSlice(c, c.input(0).shape());
  c.SetOutput(
      0, ReadStrided(c.input(0), slice.offset, slice.shape.dims(), slice.strides, slice.shape));
}

void StridedSliceGradShape(ShapeContext& c) {
  Shape input = c.ShapeValue(0);
  const Shape slice = SliceShape(c, input);
  TL_REQUIRE(c.input(4).IsCompatibleWith(slice), "shape of dy was ", c.input(4), " instead of ",
             slice);
  c.SetOutput(0, std::move(input));
}

void StridedSliceGradKernel(KernelContext& c) {
  Tensor& result = c.AllocateZeros(0);
  AssignSlice(ResolveSlice(c, result.shape()), c.input(4), result);
}

void UpdateShape(ShapeContext& c) {
  const Shape slice = SliceShape(c, c.input(0));
  const Shape& value = c.input(4);
  // The op is documented not to broadcast, but TensorFlow's kernel does. This attribute, which
  // TensorFlow passes over for its underscore, asks for the documented rule.
  TL_REQUIRE(!c.attrs().GetBoolOr("_exact_shape", false) || value.IsCompatibleWith(slice),
             "The value has shape ", value, ", but the slice has shape ", slice,
             ". To broadcast the value, pass { broadcast: true }");
  RequireAssignable(value, slice);
  c.SetOutput(0, c.input(0));
}

void UpdateKernel(KernelContext& c) {
  const Tensor& input = c.input(0);
  const SliceGeometry slice = ResolveSlice(c, input.shape());
  if (slice.shape.num_elements() == 0) return c.SetOutput(0, input);
  const bool replaces_all = slice.shape.num_elements() == input.shape().num_elements();
  AssignSlice(slice, c.input(4), replaces_all ? c.AllocateOver(0, {0}) : c.AllocateFrom(0, 0));
}

// Applies `op` to `first`, then the forward op's own slice, then `last` if it is given.
Value EmitOnSameSlice(const GradientContext& c, std::string_view op, const Value& first,
                      const Value& last = {}) {
  Values inputs{first};
  for (int i = 1; i <= 3; ++i) {
    inputs.push_back(IsIndex(c.input(i).dtype()) ? c.input(i) : FoldCast(c.input(i)));
  }
  if (last) inputs.push_back(last);
  return Emit(op, inputs,
              c.attrs().Pick({"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                              "shrink_axis_mask"}));
}

void StridedSliceGradient(GradientContext& c) {
  const DType index_type = c.input(1).dtype() == DType::kInt64 ? DType::kInt64 : DType::kInt32;
  const Value shape = FoldCast(ShapeOf(c.input(0)), index_type);
  c.Set(0, EmitOnSameSlice(c, "StridedSliceGrad", shape, c.upstream()));
}

void StridedSliceGradGradient(GradientContext& c) {
  c.Set(4, EmitOnSameSlice(c, "StridedSlice", c.upstream()));
}

Value AssignedValueGradient(GradientContext& c) {
  const Value& value = c.input(4);
  Value slice = EmitOnSameSlice(c, "StridedSlice", c.upstream());
  if (slice.shape().num_elements() == 0) return ZerosLike(value);
  if (value.rank() < 0 || value.rank() > slice.rank()) {
    // The value may have surplus leading axes of size 1.
    slice = Reshape(slice, Fold("BroadcastArgs", {ShapeOf(slice), ShapeOf(value)}));
  }
  return Unbroadcast(slice, value);
}

void UpdateGradient(GradientContext& c) {
  if (c.needs(4)) c.Set(4, AssignedValueGradient(c));
  if (c.needs(0))
    c.Set(0, EmitOnSameSlice(c, c.op_name(), c.upstream(), ScalarLike(c.input(0), 0)));
}

}  // namespace

void RegisterStridedSliceOps(OpRegistry& registry) {
  registry.Add("StridedSlice")
      .SetShape(StridedSliceShape)
      .SetKernel(StridedSliceKernel)
      .SetMovesValues(3)
      .SetGradient(StridedSliceGradient)
      .SetGpu(GpuIndexes(0b1110));
  registry.Add("TensorStridedSliceUpdate")
      .SetShape(UpdateShape)
      .SetKernel(UpdateKernel)
      .SetGradient(UpdateGradient)
      .SetEffects(kPatchesInput)
      .SetGpu(GpuIndexes(0b1110));
  if (kLite) return;
  registry.Add("StridedSliceGrad")
      .SetShape(StridedSliceGradShape)
      .SetKernel(StridedSliceGradKernel)
      .SetGradient(StridedSliceGradGradient)
      .SetGpu(GpuIndexes(0b1111));
}

}  // namespace tensorloom
