// Hints that shape the machine code of microkernels, through LLVM and then the engine's compiler.
#pragma once

#include "compute/simd.h"

// Loops over a register tile must be unrolled, or the tile would live in memory.
#define TENSORLOOM_UNROLL _Pragma("GCC unroll 16")

namespace tensorloom {

// Hides what LLVM knows of a value. Its strength reduction would otherwise turn the constant
// offsets of WebAssembly loads into additions.
template <typename T>
TENSORLOOM_INLINE void KeepOpaque(T& value) {
  asm("" : "+r"(value));
}

// A vector of a static constant, loaded once and kept in its register. V8 builds a plain constant
// vector again at every use, in three instructions.
TENSORLOOM_INLINE simd::F32x4 SplatOnce(const float* constant) {
  KeepOpaque(constant);
  return simd::Splat(*constant);
}

}  // namespace tensorloom
