// How an op such as If or While calls library functions without using the C++ stack.
#pragma once

#include <vector>

#include "framework/bound_op.h"

namespace tensorloom {

// The op's control function is entered once, then again after each call it asks for has returned.
// When it asks for none, `values` are its outputs.
class ControlContext : public OpContext {
 public:
  using OpContext::OpContext;

  // Runs `function` on `values`, which its results then replace. It must be one of the attributes.
  void Call(const FunctionAttr& function) {
    callee = &function;
    last_callee = &function;
  }

  // At first, the op's inputs.
  std::vector<Tensor> values;
  // The op's own, kept across calls.
  std::vector<Tensor> saved;
  // Null when first entered.
  const FunctionAttr* last_callee = nullptr;
  // The call that the executor has yet to make.
  const FunctionAttr* callee = nullptr;
};

}  // namespace tensorloom
