// Copies the slices of an array that a list of indices picks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tensorloom {

// `params` is [batches, outer, limit] slices, `indices` is [batches, count], and the result is
// [batches, outer, count] slices.
struct GatherLayout {
  size_t batches = 1;
  size_t outer = 1;
  size_t limit = 0;
  size_t count = 0;
  size_t slice_bytes = 0;
};

// The position of the first index outside [0, limit), or the number of indices if there is none.
size_t FindIndexOutOfRange(std::span<const int32_t> indices, int64_t limit);
size_t FindIndexOutOfRange(std::span<const int64_t> indices, int64_t limit);

// Every index must be below the layout's limit.
void GatherSlices(const GatherLayout& layout, const std::byte* params, const uint32_t* indices,
                  std::byte* out);

}  // namespace tensorloom
