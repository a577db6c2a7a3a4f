// The package has two editions of one source: the full one, and `tensorloom/lite`, which loads and
// runs common models. cmake/lite.cmake compiles the sources that ask `kLite` a second time.
#pragma once

#include "base/dtype.h"

namespace tensorloom {

#ifdef TENSORLOOM_LITE
constexpr bool kLite = true;
#else
constexpr bool kLite = false;
#endif

// Lite can hold, move and cast these, but does not compute in them.
constexpr bool IsRare(DType t) {
  return t == DType::kFloat64 || IsComplex(t) || t == DType::kUInt32 || t == DType::kUInt64;
}

// What ends the message that an op is missing. It is empty in the full edition.
const char* AdviceOnMissingOps();

[[noreturn]] void FailWithoutKernel(DType dtype);

}  // namespace tensorloom
