// The plans of one set of feeds and fetches: one for each of the commonest shapes of the feeds, and
// a generic one for the rest.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/planner.h"

namespace tensorloom {

class PlanCache {
 public:
  PlanCache(Planner& planner, Plan draft);

  std::shared_ptr<const Plan> Find(PlanPolicy policy, std::span<const Tensor> feeds);
  const Plan& draft() const { return draft_; }

 private:
  using Key = SmallVector<int64_t, 16>;

  struct Entry {
    Key key;
    // Halved now and then, so that old favourites give way.
    uint32_t uses = 0;
    // Null while the shapes are only being counted.
    std::shared_ptr<const Plan> plan;
    // `Variable::num_changes()` when the plan's assumptions last held.
    std::optional<uint64_t> checked_at;
  };

  std::shared_ptr<const Plan> Generic(PlanPolicy policy);
  Entry& Count(Key key);
  // Returns whether the entry may have a plan, which can cost another entry its own.
  bool MakeRoomFor(const Entry& entry);
  // The least used of those with a plan, or of those without. Null unless there are `limit`.
  Entry* FindVictim(bool has_plan, size_t limit);
  bool AssumptionsHold(Entry& entry);

  Planner& planner_;
  const Plan draft_;
  const size_t max_plans_;
  // On the CPU. Without shape arithmetic, passes need little more than ranks.
  const bool gains_from_shapes_;
  std::vector<Entry> entries_;
  uint32_t num_lookups_ = 0;
  std::map<PlanPolicy, std::shared_ptr<const Plan>> generic_;
};

}  // namespace tensorloom
