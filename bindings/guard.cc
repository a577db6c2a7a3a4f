#include "guard.h"

#include <emscripten.h>

#include <cstring>
#include <new>

#include "base/error.h"
#include "tensor/buffer.h"

// clang-format off
EM_JS(void, tl_host_fail, (int code, const char* message, size_t length), {
  Module["host"].fail(code, message >>> 0, length);
})
// clang-format on

namespace tensorloom::bindings {
namespace {

void Report(Code code, const char* message) {
  tl_host_fail(static_cast<int>(code), message, std::strlen(message));
}

// Prepared weights and idle tensors give way to any allocation, not only to a tensor's.
[[gnu::constructor]] void InstallNewHandler() {
  std::set_new_handler([] {
    if (!MakeRoom()) throw std::bad_alloc();
  });
}

}  // namespace

void ReportCurrentError() noexcept {
  try {
    const Error error = CurrentError();
    Report(error.code(), error.what());
  } catch (...) {
    // Even the message did not fit.
    Report(Code::kResourceExhausted, "Out of memory");
  }
}

}  // namespace tensorloom::bindings
