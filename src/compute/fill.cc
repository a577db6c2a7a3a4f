#include "compute/fill.h"

#include <algorithm>
#include <cstring>

namespace tensorloom {

void FillElements(std::byte* to, size_t count, const std::byte* value, size_t width) {
  size_t remaining = count * width;
  if (std::all_of(value, value + width, [&](std::byte b) { return b == value[0]; })) {
    std::memset(to, static_cast<int>(value[0]), remaining);
    return;
  }
  std::byte pattern[64];
  for (size_t i = 0; i < sizeof pattern; ++i) pattern[i] = value[i & (width - 1)];
  for (; remaining >= sizeof pattern; remaining -= sizeof pattern, to += sizeof pattern) {
    std::memcpy(to, pattern, sizeof pattern);
  }
  std::memcpy(to, pattern, remaining);
}

}  // namespace tensorloom
