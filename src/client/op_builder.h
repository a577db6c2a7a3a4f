// What the generated `ops::` constructors call.
#pragma once

#include <span>

#include "client/input.h"
#include "client/scope.h"

namespace tensorloom {

// The inputs given for one argument of an op.
struct OpArgument {
  OpArgument(const Input& input) : inputs(&input, 1) {}
  OpArgument(const InputList& list) : inputs(list.inputs()) {}

  std::span<const Input> inputs;
};

// Adds a node, with a constant for each input that is a value. `arguments` follow the signature.
// Null if this or anything before it failed.
Operation* AddOp(const Scope& scope, std::string_view op_name,
                 std::initializer_list<OpArgument> arguments,
                 std::initializer_list<Attrs::Initializer> attrs);

// The tensor, or the tensors, of the signature's output `position`. Null, or empty, without a node.
Output SingleOutput(Operation* operation, int position);
OutputList ListOutput(Operation* operation, int position);

// Null if there is no such item, which is then an error wherever it is used.
Output ItemOf(const OutputList& outputs, size_t index);

}  // namespace tensorloom
