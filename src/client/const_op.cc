#include "client/const_op.h"

#include "tensor/cast.h"

namespace tensorloom::ops {

Output Const(const Scope& scope, const Input::Initializer& value) {
  Output output;
  scope.Build([&](Graph& graph) {
    output = graph.AddConstant(TensorAttr::Of(value.tensor()), scope.op_name());
  });
  return output;
}

Output Const(const Scope& scope, const Input::Initializer& values, const Shape& shape) {
  return Const(scope, Input::Initializer(values, shape));
}

Output ConstOfType(const Scope& scope, const Input::Initializer& value, DType dtype) {
  Tensor cast;
  scope.UpdateStatus(Status::Of([&] { cast = Cast(value.tensor(), dtype); }));
  return Const(scope, cast);
}

}  // namespace tensorloom::ops
