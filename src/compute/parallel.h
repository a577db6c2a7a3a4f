// Shares a loop between the calling thread and the workers, if there are any.
//
// A body may run on a worker, so it must not allocate, throw, copy a Tensor or call JavaScript. Its
// scratch memory is on the stack, or made beforehand for each of ThreadCount() threads. How a loop
// is cut depends on the number of threads, and its results must not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tensorloom {

// A rough estimate of how long a loop takes on one thread.
struct Work {
  static constexpr Work MultiplyAdds(uint64_t count) { return {count / 24}; }
  // For a simple vector loop that reads or writes this many bytes.
  static constexpr Work Bytes(uint64_t count) { return {count / 64}; }

  // Less than this is over before another core has fetched the operands.
  constexpr bool IsWorthSharing() const { return nanoseconds >= 8000; }

  uint64_t nanoseconds;
};

// The most threads that a loop may run on. It never changes once a kernel has run.
size_t ThreadCount();

using RangeFunction = void (*)(const void* context, size_t begin, size_t end, size_t thread);
void ShareRanges(size_t count, Work work, RangeFunction function, const void* context);

// Calls body(begin, end), or body(begin, end, thread), for ranges that together are [0, count).
// A loop inside another one runs on the thread that reached it, which it calls thread 0.
template <class Body>
void ParallelFor(size_t count, Work work, const Body& body) {
  const RangeFunction function = [](const void* context, size_t begin, size_t end, size_t thread) {
    if constexpr (std::is_invocable_v<Body, size_t, size_t>) {
      (*static_cast<const Body*>(context))(begin, end);
    } else {
      (*static_cast<const Body*>(context))(begin, end, thread);
    }
  };
  ShareRanges(count, work, function, &body);
}

// The same, for ranges that start at multiples of `unit`.
template <class Body>
void ParallelForUnits(size_t count, size_t unit, Work work, const Body& body) {
  const size_t units = count / unit + (count % unit != 0 ? 1 : 0);
  ParallelFor(units, work, [&](size_t begin, size_t end) {
    body(begin * unit, end == units ? count : end * unit);
  });
}

}  // namespace tensorloom
