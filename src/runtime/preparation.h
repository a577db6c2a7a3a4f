// Steps that compute something from weights alone, with their results in the weight store.
#pragma once

#include "runtime/plan.h"
#include "tensor/weight_store.h"

namespace tensorloom {

// What is kept may have at most this many more elements than what it is computed from.
inline constexpr int64_t kMaxPreparedGrowth = int64_t{1} << 20;

class Preparation {
 public:
  // `plan` has only kernels without effects, and transfers.
  explicit Preparation(Plan plan);

  const Plan& plan() const { return plan_; }

  // Returns whether the store has the plan's results for these arguments.
  bool Fetch(std::span<const Tensor> arguments, std::span<Tensor> results) const;
  // Offers the store what the plan gave, after Fetch had returned false.
  void Keep(std::span<const Tensor> arguments, std::span<const Tensor> results) const;

 private:
  Plan plan_;
  // The same for all plans that do the same, whatever graph they are from.
  std::string transform_;
  // For the latest arguments. An entry goes with the last preparation to hold it.
  mutable Ref<PreparedWeight> entry_;
};

}  // namespace tensorloom
