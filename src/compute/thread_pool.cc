// A loop is cut into tasks, and each thread is dealt a run of them: the same part of one loop after
// another, which its cache then holds. A thread that has finished takes from the end of the others'
// runs, so nothing waits for a worker that is asleep, slow or not yet started.
#include "compute/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "compute/parallel.h"

namespace tensorloom {
namespace {

constexpr size_t kTasksPerThread = 32;
constexpr uint64_t kMinTaskNanoseconds = 1500;
// Waking or starting workers costs the caller time, so it first works alone for many times as long.
constexpr uint64_t kNanosecondsBeforeWaking = 100'000;
constexpr uint64_t kNanosecondsBeforeStarting = 5'000'000;
// About 0.2 ms, which bridges the gaps between the loops of a model.
constexpr int kSpinsBeforeSleep = 400'000;
constexpr int64_t kForever = -1;
constexpr int64_t kNanosecondsBeforeRetiring = 60'000'000'000;

using Word = std::atomic<uint32_t>;

#ifdef __wasm__

// Sleeps while `word` holds `value`. False if the time ran out.
bool Sleep(Word& word, uint32_t value, int64_t nanoseconds) {
  constexpr int kTimedOut = 2;
  return __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&word), static_cast<int>(value),
                                             nanoseconds) != kTimedOut;
}

void WakeAll(Word& word) {
  __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&word), UINT32_MAX);
}

size_t MemoryPages() { return __builtin_wasm_memory_size(0); }

// Engines tell a thread that another has grown the memory only by and by, or when it asks to grow.
void CatchUpWithMemory(size_t pages) {
  if (MemoryPages() < pages) __builtin_wasm_memory_grow(0, 0);
}

#else

bool Sleep(Word& word, uint32_t value, int64_t /*nanoseconds*/) {
  word.wait(value);
  return true;
}

void WakeAll(Word& word) { word.notify_all(); }
size_t MemoryPages() { return 0; }
void CatchUpWithMemory(size_t /*pages*/) {}

#endif

// What different threads write is kept in different cache lines.
constexpr size_t kLine = 128;

struct alignas(kLine) Thread {
  // The tasks that nobody has taken yet, as first << 16 | end.
  Word tasks;
  // Whether the worker has been asked for and has not retired.
  std::atomic<bool> is_started;
};

// Read only by a thread that holds one of its tasks, and so cannot see it change.
struct alignas(kLine) Loop {
  RangeFunction function;
  const void* context;
  size_t count;
  size_t tasks;
  size_t memory_pages;
};

struct Pool {
  ThreadPoolOptions options;
  Loop loop;
  Thread threads[kMaxThreads];
  alignas(kLine) Word loops_begun;
  alignas(kLine) Word unfinished_tasks;
  std::atomic<bool> caller_is_asleep;
  std::atomic<bool> has_trapped;
  alignas(kLine) Word running_workers;
  Word sleeping_workers;
  Word workers_without_extra_code;
  std::atomic<bool> needs_extra_code;
  // Only the calling thread writes these.
  alignas(kLine) bool is_in_loop;
  uint64_t work_since_waking;
  uint64_t work_since_starting;
};

constinit Pool pool = {};

struct TaskRange {
  uint32_t begin;
  uint32_t end;
};

// Takes half of what is left: few calls of the body, and small ones at the end to even threads out.
TaskRange TakeTasks(Word& tasks, bool from_front) {
  uint32_t seen = tasks.load();
  while (true) {
    const uint32_t first = seen >> 16, end = seen & 0xffff;
    if (first == end) return {};
    const uint32_t count = (end - first + 1) / 2;
    if (tasks.compare_exchange_weak(seen, from_front ? seen + (count << 16) : seen - count)) {
      return from_front ? TaskRange{first, first + count} : TaskRange{end - count, end};
    }
  }
}

void FinishTasks(uint32_t count) {
  if (pool.unfinished_tasks.fetch_sub(count) == count && pool.caller_is_asleep) {
    WakeAll(pool.unfinished_tasks);
  }
}

// How many tasks each thread has taken and not yet reported.
struct alignas(kLine) Held {
  uint32_t tasks;
} held[kMaxThreads];

void RunTasks(size_t thread) {
  const size_t threads = pool.options.threads;
  for (size_t i = 0; i < threads; ++i) {
    Word& tasks = pool.threads[(thread + i) % threads].tasks;
    for (TaskRange taken{}; (taken = TakeTasks(tasks, i == 0)).end > 0;) {
      held[thread].tasks += taken.end - taken.begin;
      const Loop& loop = pool.loop;
      const auto start = [&](uint64_t n) {
        return static_cast<size_t>(n * loop.count / loop.tasks);
      };
      CatchUpWithMemory(loop.memory_pages);
      loop.function(loop.context, start(taken.begin), start(taken.end), thread);
    }
  }
  if (held[thread].tasks > 0) FinishTasks(std::exchange(held[thread].tasks, 0));
}

// Returns false if `word` still holds `value` after a while.
bool SpinWhile(const Word& word, uint32_t value) {
  for (int spin = 0; spin < kSpinsBeforeSleep; ++spin) {
    if (word.load(std::memory_order_acquire) != value) return true;
  }
  return false;
}

void AwaitTasks() {
  for (uint32_t left = 0; (left = pool.unfinished_tasks) != 0;) {
    if (SpinWhile(pool.unfinished_tasks, left) || !pool.options.caller_may_sleep) continue;
    pool.caller_is_asleep = true;
    Sleep(pool.unfinished_tasks, left, kForever);
    pool.caller_is_asleep = false;
  }
}

// Adds to `total`, and starts it again if it has reached `limit`.
bool Reaches(uint64_t& total, Work work, uint64_t limit) {
  total += work.nanoseconds;
  if (total < limit) return false;
  total = 0;
  return true;
}

// Returns false if the calling thread should do the loop alone.
bool TryToShare(size_t count, Work work, RangeFunction function, const void* context) {
  const size_t threads = pool.options.threads;
  if (threads == 1 || count < 2 || !work.IsWorthSharing() || pool.is_in_loop) return false;
  if (pool.needs_extra_code && pool.workers_without_extra_code != 0) return false;
  const size_t running = pool.running_workers, sleeping = pool.sleeping_workers;
  if (running + 1 < threads &&
      Reaches(pool.work_since_starting, work, kNanosecondsBeforeStarting)) {
    StartWorkers();
  }
  const bool wakes =
      sleeping > 0 && Reaches(pool.work_since_waking, work, kNanosecondsBeforeWaking);
  // A long loop is dealt even so, for the workers that arrive in the middle of it.
  if (running == sleeping && !wakes && work.nanoseconds < kNanosecondsBeforeStarting) return false;

  const uint64_t per_thread = work.nanoseconds / kMinTaskNanoseconds / threads;
  const size_t tasks =
      std::min<uint64_t>(count, threads * std::clamp<uint64_t>(per_thread, 1, kTasksPerThread));
  pool.is_in_loop = true;
  pool.loop = {function, context, count, tasks, MemoryPages()};
  pool.unfinished_tasks = tasks;
  const auto first_task = [&](size_t thread) { return (thread * tasks + threads - 1) / threads; };
  for (size_t i = 0; i < threads; ++i)
    pool.threads[i].tasks = first_task(i) << 16 | first_task(i + 1);
  ++pool.loops_begun;
  if (wakes) WakeAll(pool.loops_begun);
  RunTasks(0);
  AwaitTasks();
  pool.is_in_loop = false;
  if (pool.has_trapped && pool.has_trapped.exchange(false)) {
    Fail(Code::kInternal, "A worker thread crashed");
  }
  return true;
}

}  // namespace

size_t ThreadCount() { return pool.options.threads; }

void ShareRanges(size_t count, Work work, RangeFunction function, const void* context) {
  if (count > 0 && !TryToShare(count, work, function, context)) function(context, 0, count, 0);
}

void ConfigureThreadPool(const ThreadPoolOptions& options) { pool.options = options; }

void StartWorkers() {
  for (size_t thread = 1; thread < pool.options.threads; ++thread) {
    if (!pool.threads[thread].is_started.exchange(true)) pool.options.start_worker(thread);
  }
}

size_t RunningWorkers() { return pool.running_workers; }

bool RunWorker(size_t thread, bool has_extra_code) {
  const int64_t patience = pool.options.workers_retire ? kNanosecondsBeforeRetiring : kForever;
  // Counted before it looks at `needs_extra_code`, so one side always sees the other.
  if (!has_extra_code) ++pool.workers_without_extra_code;
  ++pool.running_workers;
  bool is_needed = true;
  while (is_needed) {
    const uint32_t loops = pool.loops_begun;
    if (pool.needs_extra_code && !has_extra_code) break;
    RunTasks(thread);
    if (SpinWhile(pool.loops_begun, loops)) continue;
    ++pool.sleeping_workers;
    is_needed = Sleep(pool.loops_begun, loops, patience);
    --pool.sleeping_workers;
  }
  --pool.running_workers;
  if (!has_extra_code) --pool.workers_without_extra_code;
  if (!is_needed) pool.threads[thread].is_started = false;
  return !is_needed;
}

void RequireExtraCodeInWorkers() {
  pool.needs_extra_code = true;
  ++pool.loops_begun;
  WakeAll(pool.loops_begun);
}

void AbandonWorker(size_t thread, bool has_extra_code) {
  if (!has_extra_code) --pool.workers_without_extra_code;
  --pool.running_workers;
  if (held[thread].tasks == 0) return;
  pool.has_trapped = true;
  FinishTasks(std::exchange(held[thread].tasks, 0));
}

}  // namespace tensorloom
