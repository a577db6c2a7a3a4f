#include "support/budget.h"

#include <sys/time.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace tensorloom::fuzz {
namespace {

// Natively there is more, so that what fits with 32-bit pointers fits there too.
constexpr size_t kMaxAllocation = size_t{sizeof(void*) == 4 ? 1 : 3} << 20;
constexpr int kMaxSeconds = 20;

thread_local bool is_limited = false;

// Processor time, because libFuzzer's own timer also runs while a busy machine does other work.
void SetAlarm([[maybe_unused]] int seconds) {
#ifndef __EMSCRIPTEN__
  std::signal(SIGVTALRM, [](int) { ReportFinding("The input takes too long"); });
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = seconds, .tv_usec = 0}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
#endif
}

}  // namespace

Budget::Budget() {
  is_limited = true;
  SetAlarm(kMaxSeconds);
}

Budget::~Budget() {
  is_limited = false;
  SetAlarm(0);
}

void ReportFinding(std::string_view message) {
  is_limited = false;
  std::fprintf(stderr, "FINDING: %.*s\n", static_cast<int>(message.size()), message.data());
  std::abort();
}

// For the scripts that drive a WebAssembly module.
extern "C" [[gnu::used]] uint8_t* AllocateInput(size_t size) { return new uint8_t[size]; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" void* __real_malloc(size_t size);
extern "C" void* __wrap_malloc(size_t size) {
  return is_limited && size > kMaxAllocation ? nullptr : __real_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace tensorloom::fuzz

#ifndef __EMSCRIPTEN__
// AddressSanitizer's own would end the program, and not throw.
void* operator new(size_t size) {
  void* block = tensorloom::fuzz::__wrap_malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void* operator new[](size_t size) { return operator new(size); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return tensorloom::fuzz::__wrap_malloc(size);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
void operator delete[](void* block, size_t /*size*/) noexcept { std::free(block); }
#endif
