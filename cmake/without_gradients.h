// Included ahead of an op file to compile it without gradients. Once this is inlined, nothing takes
// the address of a gradient function. The linker cannot do the same: in WebAssembly, a function
// whose address any object takes is kept in the table.
#pragma once

#include "framework/op_registry.h"

namespace tensorloom {

[[gnu::always_inline]] inline OpEntry& OpEntry::SetGradient(GradientFunction /*function*/) {
  return *this;
}

}  // namespace tensorloom
