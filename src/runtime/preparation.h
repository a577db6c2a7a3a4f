// Steps that compute something from weights alone, with their results in the weight store.
#pragma once

#include "runtime/plan.h"
#include "tensor/weight_store.h"

namespace tensorloom {

// By about this many elements a step of the set-up may grow what it takes, or a whole preparation
// whose sizes only a run can tell.
inline constexpr int64_t kMaxPreparedGrowth = int64_t{1} << 20;

class Preparation {
 public:
  // `plan` has only kernels without effects, and transfers. If their sizes are known, HoistSetup
  // has found them worth keeping.
  Preparation(Plan plan, bool has_known_sizes);

  const Plan& plan() const { return plan_; }

  // Returns whether the store has the plan's results for these arguments.
  bool Fetch(std::span<const Tensor> arguments, std::span<Tensor> results) const;
  // Offers the store what the plan gave, after Fetch had returned false.
  void Keep(std::span<const Tensor> arguments, std::span<const Tensor> results) const;

 private:
  Plan plan_;
  // The same for all plans that do the same, whatever graph they are from.
  std::string transform_;
  bool has_known_sizes_;
  // For the latest arguments. An entry goes with the last preparation to hold it.
  mutable Ref<PreparedWeight> entry_;
};

}  // namespace tensorloom
