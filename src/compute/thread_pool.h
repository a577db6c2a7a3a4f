// The workers behind ParallelFor. The embedder supplies the threads, and this gives them work.
#pragma once

#include <cstddef>

namespace tensorloom {

inline constexpr size_t kMaxThreads = 32;

struct ThreadPoolOptions {
  // The calling thread is number 0, and the workers follow.
  size_t threads = 1;
  // Whether the calling thread may sleep, which a page's main thread may not.
  bool caller_may_sleep = false;
  // Whether a worker that has long been idle leaves, to be started again when there is work.
  bool workers_retire = false;
  // Asks for a new thread to call RunWorker. It need not ever do so.
  void (*start_worker)(size_t thread) = nullptr;
};

// Call at most once, before any kernel runs.
void ConfigureThreadPool(const ThreadPoolOptions& options);

// Starts the missing workers now. Otherwise they start once enough work has gone unshared.
void StartWorkers();

// The workers that are inside RunWorker.
size_t RunningWorkers();

// Returns true if the worker has retired, and false if it must get the extra code and come back.
bool RunWorker(size_t thread, bool has_extra_code);

// For code that was added after the start, which each worker has to add for itself. Loops are not
// shared while a worker without it could take a part.
void RequireExtraCodeInWorkers();

// For a worker whose RunWorker has trapped. The loop that it was in fails.
void AbandonWorker(size_t thread, bool has_extra_code);

}  // namespace tensorloom
