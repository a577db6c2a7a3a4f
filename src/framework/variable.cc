#include "framework/variable.h"

#include "gpu/placed.h"

namespace tensorloom {

const Tensor& Variable::Read(DType dtype) const {
  if (!is_initialized()) {
    Fail(Code::kFailedPrecondition, "Variable '", name_, "' is used before it is initialized");
  }
  TL_REQUIRE(dtype == dtype_, "Variable '", name_, "' is ", dtype_, ", but is used as ", dtype);
  return value_;
}

Tensor& Variable::Mutate(DType dtype) {
  if (!Read(dtype).is_exclusive()) value_ = ClonePlaced(value_);
  return value_;
}

void Variable::Assign(Tensor value) {
  TL_REQUIRE(value.dtype() == dtype_, "Variable '", name_, "' is ", dtype_,
             ", but is assigned a value of ", value.dtype());
  value_ = std::move(value);
}

}  // namespace tensorloom
