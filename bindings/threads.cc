// Connects the thread pool to the workers that js/wasm/threads/ starts. A worker is another
// instance of this module over the same memory. It calls the functions below through the table.
#include <emscripten.h>

#include <cstdlib>

#include "compute/thread_pool.h"
#include "guard.h"

extern "C" void _emscripten_stack_restore(uintptr_t top);  // NOLINT(bugprone-reserved-identifier)

// clang-format off
EM_JS(void, tl_host_start_worker, (size_t thread, uintptr_t run, uintptr_t abandon), {
  Module["host"].startWorker(thread, run, abandon);
})
// clang-format on

namespace tensorloom::bindings {
namespace {

constexpr size_t kStackBytes = 1 << 20;
Address stacks[kMaxThreads];

// Has no frame of its own: until the first line, the stack pointer is in the main thread's stack.
bool RunOnOwnStack(size_t thread, bool has_extra_code) {
  _emscripten_stack_restore(stacks[thread] + kStackBytes);
  return RunWorker(thread, has_extra_code);
}

void StartWorker(size_t thread) {
  if (stacks[thread] == 0) {
    stacks[thread] = reinterpret_cast<Address>(std::aligned_alloc(64, kStackBytes));
    if (stacks[thread] == 0) return;
  }
  tl_host_start_worker(thread, reinterpret_cast<Address>(&RunOnOwnStack),
                       reinterpret_cast<Address>(&AbandonWorker));
}

}  // namespace

extern "C" EMSCRIPTEN_KEEPALIVE void tl_use_threads(size_t threads, bool may_sleep,
                                                    bool on_demand) {
  ConfigureThreadPool({.threads = threads,
                       .caller_may_sleep = may_sleep,
                       .workers_retire = on_demand,
                       .start_worker = StartWorker});
  if (!on_demand) StartWorkers();
}

extern "C" EMSCRIPTEN_KEEPALIVE size_t tl_running_workers() { return RunningWorkers(); }

}  // namespace tensorloom::bindings
