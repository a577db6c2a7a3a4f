#include "runtime/setup_cache.h"

#include "framework/variable.h"
#include "runtime/plan.h"

namespace tensorloom {

// It lets go before a variable is written, so the write need not copy the value.
struct SetupCache::Snapshot final : VariableWatcher {
  void OnChange() override { values.clear(); }

  std::vector<Tensor> values;
};

bool SetupCache::Restore(const Plan& plan, std::span<Tensor> slots) const {
  if (!snapshot_ || snapshot_->values.empty()) return false;
  for (size_t i = 0; i < plan.setup.results.size(); ++i) {
    slots[plan.setup.results[i]] = snapshot_->values[i];
  }
  return true;
}

void SetupCache::Store(const Plan& plan, std::span<const Tensor> slots) {
  snapshot_ = std::make_shared<Snapshot>();
  for (const Plan::Setup::Handle& handle : plan.setup.handles) {
    auto* variable = dynamic_cast<Variable*>(*slots[handle.slot].data<Object*>());
    if (variable == nullptr) return;
    variable->Watch(snapshot_, handle.is_read ? Watched::kValue : Watched::kExistence);
  }
  for (const Slot slot : plan.setup.results) snapshot_->values.push_back(slots[slot]);
}

}  // namespace tensorloom
