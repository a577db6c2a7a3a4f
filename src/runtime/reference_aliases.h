// In TensorFlow, a value read from a reference variable shares the variable's memory, as do its
// identities and views, so whoever uses one after an update sees the update. Tensors never change
// here, so a plan reads the variable again at those uses.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "runtime/schedule.h"

namespace tensorloom {

class ReferenceAliases {
 public:
  ReferenceAliases(const std::vector<ScheduleItem>& items, const std::vector<Output>& feeds);

  // The reference to read again for that input of the node, or null.
  Output ForInput(const Operation& node, int index) const;
  // The same for a fetch, which is taken after all updates.
  Output ForFetch(Output value) const;

 private:
  // By the identity of each value that shares a variable's memory.
  std::unordered_map<const TensorInfo*, Output> references_;
  // The nodes that update a variable or wait for an update. The others race with updates in
  // TensorFlow, and since they wait for none, come first.
  std::unordered_set<const Operation*> late_;
};

}  // namespace tensorloom
