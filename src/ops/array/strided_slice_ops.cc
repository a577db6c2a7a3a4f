// Ops that read or replace a strided slice of a tensor.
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
  const SliceGeometry slice = ResolveSlice(c, c.input(0).shape());
  if (slice.shape.num_elements() == 0) return c.SetOutput(0, c.input(0));
  const bool replaces_all = slice.shape.num_elements() == c.input(0).shape().num_elements();
  AssignSlice(slice, c.input(4), replaces_all ? c.AllocateOver(0, {0}) : c.AllocateFrom(0, 0));
}

}  // namespace

void RegisterStridedSliceOps(OpRegistry& registry) {
  registry.Add("StridedSlice")
      .SetShape(StridedSliceShape)
      .SetKernel(StridedSliceKernel)
      .SetMovesValues(3);
  registry.Add("StridedSliceGrad")
      .SetShape(StridedSliceGradShape)
      .SetKernel(StridedSliceGradKernel);
  registry.Add("TensorStridedSliceUpdate").SetShape(UpdateShape).SetKernel(UpdateKernel);
}

}  // namespace tensorloom
