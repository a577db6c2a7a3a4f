// Calls every op with hostile shapes, dtypes, values and attributes. ops-wasm.fuzz.mjs drives the
// same code in WebAssembly.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "ops/mutator.h"
#include "ops/trial.h"
#include "support/budget.h"

namespace tensorloom::fuzz {
namespace {

std::string outcome;

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const bool traces = std::getenv("TENSORLOOM_FUZZ_TRACE") != nullptr;
  const Program program = DecodeProgram({data, size});
  if (traces) std::fputs(Describe(program).c_str(), stderr);
  const Budget budget;
  outcome = Try(program);
  if (traces) {
    std::printf("\nOutcome: %s\n", outcome.c_str());
    std::fflush(stdout);
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  Program program = DecodeProgram({data, size});
  try {
    Mutate(program, seed);
  } catch (const Error&) {
    return size;
  }
  const std::string bytes = EncodeProgram(program);
  if (bytes.size() > capacity) return size;
  std::ranges::copy(bytes, data);
  return bytes.size();
}

// The rest is for the script that drives the WebAssembly module.

extern "C" [[gnu::used]] const char* LastOutcome() { return outcome.c_str(); }

extern "C" [[gnu::used]] const char* DescribeInput(const uint8_t* data, size_t size) {
  outcome = Describe(DecodeProgram({data, size}));
  return outcome.c_str();
}

}  // namespace tensorloom::fuzz
