// Brings scattered rows of a large table into the cache. WebAssembly has no prefetch instruction,
// but a loop of nothing except loads keeps many more misses in flight than one that also computes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tensorloom {

// How many rows to touch before using them, so that they are still in the nearest caches.
inline constexpr size_t kRowsTouchedAtOnce = 32;

// Small tables stay in the cache, and the processor streams long rows by itself.
inline bool IsWorthTouching(size_t num_rows, size_t row_bytes) {
  return row_bytes >= 64 && row_bytes <= 1024 && num_rows > (size_t{8} << 20) / row_bytes;
}

inline void TouchRows(const std::byte* table, std::span<const uint32_t> rows, size_t row_bytes) {
  constexpr size_t kCacheLine = 64;
  for (const uint32_t row : rows) {
    const volatile std::byte* bytes = table + row * row_bytes;
#pragma clang loop unroll(disable)
    for (size_t at = 0; at < row_bytes; at += kCacheLine) static_cast<void>(std::byte{bytes[at]});
    static_cast<void>(std::byte{bytes[row_bytes - 1]});
  }
}

}  // namespace tensorloom
