// The eager tensors that JavaScript holds, by number. One Tensor object owns each number, and
// forgets it on release, so a number that is used again never reaches the wrong tensor.
#pragma once

#include <cstdint>

#include "autodiff/value.h"

namespace tensorloom::bindings {

// Never 0.
using Handle = uint32_t;

Handle AddHandle(Value value);
// Throws unless the handle is live. The reference lasts until the next `AddHandle`, or the next
// call that runs a user's JavaScript.
const Value& ValueOf(Handle handle);
void ReleaseHandle(Handle handle) noexcept;
size_t NumHandles();

}  // namespace tensorloom::bindings
