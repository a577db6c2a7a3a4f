// What the readers of checkpoints refuse to go beyond.
#pragma once

#include <cstdint>

namespace tensorloom {

// The blocks and keys of an index, once expanded.
inline constexpr int64_t kMaxCheckpointIndexBytes = 256 << 20;
// Their names have five digits.
inline constexpr int kMaxCheckpointShards = 99999;

}  // namespace tensorloom
