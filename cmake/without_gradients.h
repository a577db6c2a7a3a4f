// Included ahead of an op file to compile it without gradients: nothing is left that takes the
// address of a gradient function. The linker cannot do the same, because in WebAssembly such a
// function is kept in the table.
#pragma once

#include "framework/op_registry.h"

namespace tensorloom {

[[gnu::always_inline]] inline OpEntry& OpEntry::SetGradient(GradientFunction /*function*/) {
  return *this;
}

// Takes the place of GradientFunction in helpers that pass one on, which may not be inlined.
struct DroppedGradient {
  template <class Function>
  [[gnu::always_inline]] DroppedGradient(Function /*function*/) {}
  operator GradientFunction() const { return nullptr; }
};

}  // namespace tensorloom

#define GradientFunction DroppedGradient
