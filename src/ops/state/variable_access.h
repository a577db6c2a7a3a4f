// What the ops on resource variables and on reference variables share. Input 0 is the variable.
#pragma once

#include "framework/kernel_context.h"
#include "framework/shape_context.h"
#include "framework/variable.h"

namespace tensorloom {

inline Variable& VariableInput(const KernelContext& c, int index = 0) {
  return c.input(index).object<Variable>("a variable");
}

// The shape of a variable's value, for either kind of variable and in either phase.
inline Shape VariableInputShape(const ShapeContext& c, int index = 0) {
  const Tensor* handle = c.value(index);
  const bool is_handle =
      (handle != nullptr ? handle->dtype() : c.input_type(index)) == DType::kResource;
  return is_handle ? c.input_handle(index).shape : c.input(index);
}

// The dtype whose row functions serve a variable of this one.
inline DType RowTypeFor(DType dtype) {
  if (IsHalf(dtype)) return DType::kFloat32;
  return IsSmallInteger(dtype) ? DType::kInt32 : dtype;
}

// An op on a reference variable passes the reference on; one on a resource has no output.
inline void ForwardReference(KernelContext& c) {
  if (c.num_outputs() == 1) c.SetOutput(0, c.input(0));
}

inline void ForwardReferenceShape(ShapeContext& c) {
  if (c.num_outputs() == 1) c.SetOutput(0, VariableInputShape(c));
}

}  // namespace tensorloom
