// ops::Const, which is written by hand because its value is an attribute that reads as an input.
#pragma once

#include "client/input.h"
#include "client/scope.h"

namespace tensorloom::ops {

// Const(scope, {{1, 2}, {3, 4}}). Like every op, it gives a null Output once the scope has failed.
Output Const(const Scope& scope, const Input::Initializer& value);
// Const(scope, {1, 2, 3, 4}, {2, 2}), or Const(scope, 0.5f, {2, 2}) to fill the shape.
Output Const(const Scope& scope, const Input::Initializer& values,
             const ::tensorloom::Shape& shape);
// The value cast to `dtype`.
Output ConstOfType(const Scope& scope, const Input::Initializer& value, DType dtype);

// Const<float>(scope, {1, 2}).
template <class T>
Output Const(const Scope& scope, const Input::Initializer& value) {
  static_assert(kDTypeOf<T> != DType::kInvalid, "T must be the element type of a dtype");
  return ConstOfType(scope, value, kDTypeOf<T>);
}

}  // namespace tensorloom::ops
