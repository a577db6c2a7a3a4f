// Finds what a product's shader takes in: any element-wise steps after it, even those that use a
// value twice, as swish does.
#pragma once

#include <vector>

#include "runtime/passes/describe_fusion.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {

class ShaderEpilogues {
 public:
  ShaderEpilogues(Plan& plan, const PlanIndex& index, const Facts& facts)
      : plan_(plan), index_(index), facts_(facts) {}

  // Whether it is a product or a channels-last convolution that is placed on the GPU.
  static bool CanFollow(const Step& step);

  // The head, and the most steps after it of which only the last is used elsewhere. `is_taken` is
  // by position.
  Group Find(Step& head, const std::vector<bool>& is_taken);

 private:
  void ListUsers();
  bool Fits(const Step& step, Slot latest) const;

  Plan& plan_;
  const PlanIndex& index_;
  const Facts& facts_;
  // By slot: the positions of the steps that take it.
  std::vector<Dims> users_;
};

}  // namespace tensorloom
