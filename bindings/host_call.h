// What the calls from the core to a user's JavaScript share. js/values/callbacks.ts is the other
// end.
#pragma once

#include "framework/bound_op.h"
#include "wire.h"

namespace tensorloom::bindings {

// Adds the op's name and attributes.
inline Reply& DescribeCall(Reply& reply, const OpContext& c) {
  reply.WriteBytes(c.op_name()).WriteNumber(std::distance(c.attrs().begin(), c.attrs().end()));
  for (const auto& [name, value] : c.attrs()) reply.WriteBytes(name).WriteAttr(value);
  return reply;
}

// A callback returns 0, or the code of an error whose message is then the request.
inline void ThrowIfFailed(int code) {
  if (code != 0) Fail(static_cast<Code>(code), Request().ReadBytes());
}

// The gradient of an op whose own is written in JavaScript.
void HostGradient(GradientContext& c);

}  // namespace tensorloom::bindings
