// What the strided slice ops share, on tensors and on variables. Each takes begin, end and strides
// as inputs 1 to 3, and keeps its SliceMasks as its State.
#pragma once

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "ops/array/slice_geometry.h"

namespace tensorloom {

// The shape of the op's slice of a tensor of shape `input`, as far as it is known.
Shape SliceShape(const ShapeContext& c, const Shape& input);
// The op's slice of a tensor of shape `input`.
SliceGeometry ResolveSlice(const KernelContext& c, const Shape& input);

// Throws unless `value` broadcasts to `slice`, after any surplus leading axes of size 1 are
// dropped. As in TensorFlow, an empty slice takes any value.
void RequireAssignable(const Shape& value, const Shape& slice);

// Writes an assignable `value` over a slice of `target`, with which it shares no memory.
void AssignSlice(const SliceGeometry& slice, const Tensor& value, Tensor& target);

}  // namespace tensorloom
