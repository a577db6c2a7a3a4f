// The terms in which placement tells the other passes and the executor what it has decided.
#pragma once

#include <cstdint>

namespace tensorloom {

enum class DevicePolicy : uint8_t {
  kCpu,
  // On the GPU if an input is, as for eager ops.
  kFollowInputs,
  // On the GPU wherever it has a shader, except for arithmetic on shapes, counters and scalars.
  kGpu,
};

// Work on no more elements than this takes the CPU less time than one wait for the GPU.
inline constexpr int64_t kFewElements = 1 << 14;

// Where a step runs.
enum class Site : uint8_t {
  kCpu,
  kGpu,
  // It passes tensors on, or measures them, wherever they are.
  kAnywhere,
  // These depend on what only a run can tell, such as where a variable is. They need no
  // transfer that waits, whichever way it turns out.
  kWithInputs,
  kGpuIfWorthIt,
  kGpuIfLarge,
};

// Whether two steps may become one.
inline bool ShareSite(Site a, Site b) {
  return a == b || a == Site::kAnywhere || b == Site::kAnywhere;
}

// Where a value can be read.
enum class Location : uint8_t { kHost, kGpu, kUnknown };

}  // namespace tensorloom
