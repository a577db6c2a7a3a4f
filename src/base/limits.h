// What the runtime refuses to go beyond.
#pragma once

#include <cstdint>

namespace tensorloom {

// TensorFlow's own limit.
inline constexpr int kMaxRank = 254;
// One tensor must be addressable with 32-bit sizes, in native builds too so that they agree.
inline constexpr int64_t kMaxTensorBytes = 0xFFFF0000;
// Inputs or outputs of one node.
inline constexpr int kMaxNodeArity = 1 << 20;
// Function calls, conditionals and loops in progress at once.
inline constexpr int kMaxCallDepth = 10000;
// First-generation loops inside one another.
inline constexpr int kMaxLoopNesting = 100;

}  // namespace tensorloom
