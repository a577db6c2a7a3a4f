// Several pure steps run as one. Shapes are checked when it runs: whatever they rule out of the
// fast path is run step by step, so a fusion gives what its members would, errors included.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/kernel_context.h"
#include "runtime/plan.h"

namespace tensorloom {

class Fusion {
 public:
  struct Member {
    Ref<BoundOp> bound;
    std::string name;
    // The fusion's inputs are numbered first, and then the members' outputs.
    SmallVector<size_t, 3> inputs;
  };

  virtual ~Fusion() = default;

  // The step that stands for `steps`, which have one output each, in order. Only the last output
  // may be used elsewhere. The first step's inputs are the first of the fusion's.
  static Step Join(std::span<Step* const> steps, std::unique_ptr<Fusion> fusion);

 protected:
  // Called once the members are known, with the slots that the inputs come from.
  virtual void Prepare(std::span<const Slot> inputs) = 0;
  // Runs some of the first members, of which only the last may still be needed, and returns how
  // many. `inputs` may be written if exclusive.
  virtual size_t RunLeading(std::span<Tensor> inputs, Environment& environment, Tensor& value) = 0;

  std::vector<Member> members_;
  size_t num_inputs_ = 0;
  // By value: the last member to use it.
  std::vector<size_t> last_users_;

 private:
  static void Kernel(KernelContext& c);
  Tensor RunFrom(size_t first, Tensor previous, std::span<Tensor> inputs, Environment& environment);
};

// Puts the fusion of some of a plan's steps in the place of the last, and marks the others.
void Fuse(Plan& plan, std::span<Step* const> steps, std::unique_ptr<Fusion> fusion,
          std::vector<bool>& removed);

// A matrix product, a dense Einsum or a convolution, then views, additions and an activation.
std::unique_ptr<Fusion> NewProductFusion();
// Whether an Einsum contracts the last axes of its left operand with the first of its right one,
// and leaves the rest in order.
bool IsDenseEinsum(const BoundOp& bound);

// The parameters of a layer normalization of the fusion's first input.
struct LayerNorm {
  // As the graph gives it: -1, or what should be the last.
  int64_t axis = -1;
  std::optional<float> epsilon;
  Slot scale = kNoSlot;
  Slot offset = kNoSlot;
  // Whether x and its mean are scaled apart, as Keras does.
  bool subtracts_last = false;
};
std::unique_ptr<Fusion> NewLayerNormFusion(const LayerNorm& norm);

// Element-wise float32 steps, computed a block at a time so that what lies between stays in cache.
std::unique_ptr<Fusion> NewElementwiseFusion();
inline constexpr size_t kMaxElementwiseMembers = 16;

}  // namespace tensorloom
