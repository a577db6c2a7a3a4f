// Keeps what a plan's set-up steps computed, until a variable that they read changes.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

struct Plan;

class SetupCache {
 public:
  // Puts the set-up's results into a new frame's slots, and returns whether it had them.
  bool Restore(const Plan& plan, std::span<Tensor> slots) const;
  // Takes them from a frame that has just finished its set-up.
  void Store(const Plan& plan, std::span<const Tensor> slots);

 private:
  struct Snapshot;

  std::shared_ptr<Snapshot> snapshot_;
};

}  // namespace tensorloom
