// Which variables a plan's steps touch.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/plan.h"

namespace tensorloom {

// Whether the step finds the same variable in every run.
bool FindsVariable(const Step& step);

// What the step may do to the variables whose handles it takes. If it passes one on, anything.
Access AccessOf(const Step& step);

class VariableUses {
 public:
  explicit VariableUses(const Plan& plan);

  // The key of the variable whose handle the slot holds. Null unless FindsVariable gave it.
  const std::string* KeyOf(Slot slot) const;
  // Whether the step may do at least `access` to a variable that KeyOf does not name.
  bool MayReachAny(const Step& step, Access access) const;

 private:
  std::unordered_map<Slot, std::string> keys_;
  // By slot: whether it comes from a step without inputs, as a variable's or a table's handle does.
  std::vector<bool> is_fresh_;
};

}  // namespace tensorloom
