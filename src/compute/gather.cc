#include "compute/gather.h"

#include <algorithm>

#include "base/checked_math.h"
#include "compute/copy_run.h"
#include "compute/touch_rows.h"

namespace tensorloom {
namespace {

template <class Index>
size_t ScanForOutOfRange(std::span<const Index> indices, int64_t limit) {
  size_t i = 0;
  while (i < indices.size() && InRange(indices[i], limit)) ++i;
  return i;
}

// Reads four words before it writes any, so that their cache misses overlap.
void GatherWords(const uint32_t* params, const uint32_t* indices, size_t count, uint32_t* out) {
  size_t i = 0;
  for (; i + 4 <= count; i += 4) {
    const simd::U32x4 words{params[indices[i]], params[indices[i + 1]], params[indices[i + 2]],
                            params[indices[i + 3]]};
    std::memcpy(out + i, &words, sizeof words);
  }
  for (; i < count; ++i) out[i] = params[indices[i]];
}

void GatherOneBlock(const std::byte* params, const uint32_t* indices, size_t count,
                    size_t slice_bytes, std::byte* out) {
  const uintptr_t addresses =
      reinterpret_cast<uintptr_t>(params) | reinterpret_cast<uintptr_t>(out);
  if (slice_bytes == 4 && addresses % 4 == 0) {
    GatherWords(reinterpret_cast<const uint32_t*>(params), indices, count,
                reinterpret_cast<uint32_t*>(out));
    return;
  }
  DispatchRun(slice_bytes, [&](auto copy) {
    for (size_t i = 0; i < count; ++i) {
      copy(params + indices[i] * slice_bytes, out + i * slice_bytes);
    }
  });
}

}  // namespace

size_t FindIndexOutOfRange(std::span<const int32_t> indices, int64_t limit) {
  // A loop with no exit vectorises. Negative indices are the largest when read as unsigned.
  uint32_t largest = 0;
#pragma clang loop interleave_count(4)
  for (const int32_t index : indices) largest = std::max(largest, static_cast<uint32_t>(index));
  if (InRange(static_cast<int32_t>(largest), limit)) return indices.size();
  return ScanForOutOfRange(indices, limit);
}

size_t FindIndexOutOfRange(std::span<const int64_t> indices, int64_t limit) {
  return ScanForOutOfRange(indices, limit);
}

void GatherSlices(const GatherLayout& layout, const std::byte* params, const uint32_t* indices,
                  std::byte* out) {
  if (layout.slice_bytes == 0) return;
  const bool touches = IsWorthTouching(layout.limit, layout.slice_bytes);
  const size_t run = touches ? kRowsTouchedAtOnce : layout.count;
  for (size_t batch = 0; batch < layout.batches; ++batch, indices += layout.count) {
    for (size_t block = 0; block < layout.outer; ++block) {
      for (size_t done = 0; done < layout.count; done += run) {
        const size_t count = std::min(run, layout.count - done);
        if (touches) TouchRows(params, {indices + done, count}, layout.slice_bytes);
        GatherOneBlock(params, indices + done, count, layout.slice_bytes,
                       out + done * layout.slice_bytes);
      }
      params += layout.limit * layout.slice_bytes;
      out += layout.count * layout.slice_bytes;
    }
  }
}

}  // namespace tensorloom
