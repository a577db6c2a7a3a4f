// What an op can do on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorloom {

class BoundOp;
class KernelContext;

struct GpuKernel {
  enum class Kind : uint8_t {
    kNone,
    // Passes tensors on wherever they are.
    kForwards,
    // Stores tensors in a list or the like, or takes them out, wherever they are.
    kHolds,
    // Looks at shapes alone.
    kMeasures,
    // Gathers or slices. A GPU session places it there whatever the dtype.
    kIndexes,
    kComputes,
  };
  // A bit of `host_inputs`, for ops that take a list first.
  static constexpr uint32_t kLastInput = 1U << 31;

  bool passes_on() const { return kind == Kind::kForwards || kind == Kind::kHolds; }
  bool dispatches() const { return kind >= Kind::kIndexes; }
  bool needs_on_host(size_t input, size_t num_inputs) const {
    return (input < 31 && (host_inputs >> input & 1) != 0) ||
           (input + 1 == num_inputs && (host_inputs & kLastInput) != 0);
  }

  Kind kind = Kind::kNone;
  // A bit for each input that shapes the work, such as an axis, and is read on the CPU.
  uint32_t host_inputs = 0;
  // Null if the op's own kernel serves, because it moves data only through gpu/placed.h.
  void (*run)(KernelContext&) = nullptr;
  // Whether the dtypes and attributes suit. If null, any fixed-width dtypes do.
  bool (*accepts)(const BoundOp& bound) = nullptr;
  // It is a product or a convolution, whose work may be far more than its elements.
  bool multiplies = false;
  // Its integer inputs may be indices out of range, which only the host can tell without a wait.
  bool checks_indices = false;
};

// Null if the op, as it is bound, runs only on the CPU, or needs a device and there is none.
const GpuKernel* FindGpuKernel(const BoundOp& bound);

}  // namespace tensorloom
