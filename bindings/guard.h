// Keeps C++ exceptions from unwinding into JavaScript, which would leak them and the shadow stack.
#pragma once

#include <cstdint>

namespace tensorloom::bindings {

// A position in WebAssembly's memory, as JavaScript passes it.
using Address = uintptr_t;

// Inside a catch block: hands the exception to JavaScript, which throws it once the call returns.
void ReportCurrentError() noexcept;

// Returns what `body` does or, having reported a failure, a zero value.
template <class Body>
auto Guard(const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    ReportCurrentError();
    return decltype(body())();
  }
}

template <auto kFunction>
struct GuardedFunction;

template <class Result, class... Args, Result (*kFunction)(Args...)>
struct GuardedFunction<kFunction> {
  static Result Call(Args... args) {
    return Guard([&] { return kFunction(args...); });
  }
};

// A guarded version of a free function, to register with Embind.
template <auto kFunction>
inline constexpr auto kGuarded = &GuardedFunction<kFunction>::Call;

}  // namespace tensorloom::bindings
