// Copies runs of bytes whose length a loop knows beforehand, without a call for each short one.
#pragma once

#include <cstddef>
#include <cstring>

#include "compute/simd.h"

namespace tensorloom {

template <size_t kBytes>
struct FixedRun {
  TENSORLOOM_INLINE void operator()(const std::byte* from, std::byte* to) const {
    std::memcpy(to, from, kBytes);
  }
};

// At least kChunk bytes. The last chunk overlaps the one before it, so nothing is left over.
template <size_t kChunk>
struct ChunkedRun {
  TENSORLOOM_INLINE void operator()(const std::byte* from, std::byte* to) const {
    const size_t last = bytes - kChunk;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t at = 0; at < last; at += kChunk) CopyChunk(from + at, to + at);
    CopyChunk(from + last, to + last);
  }

  static TENSORLOOM_INLINE void CopyChunk(const std::byte* from, std::byte* to) {
    constexpr size_t kStep = kChunk < 16 ? kChunk : 16;
    for (size_t at = 0; at < kChunk; at += kStep) std::memcpy(to + at, from + at, kStep);
  }

  size_t bytes;
};

struct LongRun {
  TENSORLOOM_INLINE void operator()(const std::byte* from, std::byte* to) const {
    std::memcpy(to, from, bytes);
  }

  size_t bytes;
};

// Calls `loop` once with the quickest `copy(from, to)` for runs of `bytes` > 0 that do not overlap.
template <class Loop>
TENSORLOOM_INLINE void DispatchRun(size_t bytes, Loop&& loop) {
  // In WebAssembly, memcpy leaves the module for the engine's own, which pays only from here on.
  constexpr size_t kLongRun = 1024;
  if (bytes == 4) return loop(FixedRun<4>{});
  if (bytes == 1) return loop(FixedRun<1>{});
  if (bytes == 8) return loop(FixedRun<8>{});
  if (bytes < 4) return loop(ChunkedRun<2>{bytes});
  if (bytes < 16) return loop(ChunkedRun<4>{bytes});
  if (bytes < 64) return loop(ChunkedRun<16>{bytes});
  if (bytes < kLongRun) return loop(ChunkedRun<64>{bytes});
  return loop(LongRun{bytes});
}

}  // namespace tensorloom
