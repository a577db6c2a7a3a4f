#include "framework/variable.h"

#include "gpu/placed.h"

namespace tensorloom {
namespace {

uint64_t changes = 0;

}  // namespace

const Tensor& Variable::Read(DType dtype) const {
  if (!is_initialized()) {
    Fail(Code::kFailedPrecondition, "Variable '", name_, "' is used before it is initialized");
  }
  TL_REQUIRE(dtype == dtype_, "Variable '", name_, "' is ", dtype_, ", but is used as ", dtype);
  return value_;
}

Tensor& Variable::Mutate(DType dtype) {
  Announce(Watched::kValue);
  if (!Read(dtype).is_exclusive()) value_ = ClonePlaced(value_);
  return value_;
}

void Variable::Assign(Tensor value) {
  TL_REQUIRE(value.dtype() == dtype_, "Variable '", name_, "' is ", dtype_,
             ", but is assigned a value of ", value.dtype());
  Announce(Watched::kValue);
  value_ = std::move(value);
}

void Variable::Clear() {
  Announce(Watched::kExistence);
  value_.Reset();
}

void Variable::Watch(std::weak_ptr<VariableWatcher> watcher, Watched what) {
  std::erase_if(subscriptions_, [](const Subscription& each) { return each.watcher.expired(); });
  subscriptions_.push_back({std::move(watcher), what});
}

uint64_t Variable::num_changes() { return changes; }

void Variable::Announce(Watched change) {
  ++changes;
  std::erase_if(subscriptions_, [&](const Subscription& each) {
    if (change == Watched::kValue && each.what == Watched::kExistence) return false;
    if (const auto watcher = each.watcher.lock()) watcher->OnChange();
    return true;
  });
}

}  // namespace tensorloom
