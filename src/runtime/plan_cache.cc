#include "runtime/plan_cache.h"

#include <algorithm>

#include "framework/variable.h"
#include "runtime/passes/plan_index.h"

namespace tensorloom {
namespace {

constexpr size_t kMaxPlans = 16;
// A large graph gets fewer plans.
constexpr size_t kMaxSteps = 20000;
constexpr size_t kMaxCandidates = 32;
constexpr uint32_t kLookupsPerHalving = 1024;
// Planning costs many runs of a small model, so shapes that are used alike must not take turns.
constexpr uint32_t kLeadToReplace = 16;

}  // namespace

PlanCache::PlanCache(Planner& planner, Plan draft)
    : planner_(planner),
      draft_(std::move(draft)),
      max_plans_(std::clamp<size_t>(kMaxSteps / (draft_.steps.size() + 1), 1, kMaxPlans)),
      gains_from_shapes_(std::ranges::any_of(draft_.steps, Measures) ||
                         !std::ranges::all_of(draft_.argument_shapes, &Shape::has_rank)) {}

std::shared_ptr<const Plan> PlanCache::Find(PlanPolicy policy, std::span<const Tensor> feeds) {
  if (!gains_from_shapes_ && policy.value_or(DevicePolicy::kCpu) == DevicePolicy::kCpu) {
    return Generic(policy);
  }
  Key key = {policy ? static_cast<int64_t>(*policy) : -1};
  for (const Tensor& feed : feeds) {
    key.append(feed.shape().dims());
    key.push_back(feed.is_on_device() ? -2 : -1);
  }
  Entry& entry = Count(std::move(key));
  if (!entry.plan && MakeRoomFor(entry)) {
    entry.plan = std::make_shared<Plan>(planner_.PlanSpecialized(draft_, policy, feeds));
    entry.checked_at.reset();
  }
  return entry.plan && AssumptionsHold(entry) ? entry.plan : Generic(policy);
}

std::shared_ptr<const Plan> PlanCache::Generic(PlanPolicy policy) {
  std::shared_ptr<const Plan>& plan = generic_[policy];
  if (!plan) plan = std::make_shared<Plan>(planner_.PlanGeneric(draft_, policy));
  return plan;
}

PlanCache::Entry& PlanCache::Count(Key key) {
  if (++num_lookups_ % kLookupsPerHalving == 0) {
    for (Entry& entry : entries_) entry.uses /= 2;
  }
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) {
    ++found->uses;
    return *found;
  }
  Entry* victim = FindVictim(false, kMaxCandidates);
  return (victim != nullptr ? *victim : entries_.emplace_back()) = {std::move(key), 1, {}, {}};
}

bool PlanCache::MakeRoomFor(const Entry& entry) {
  Entry* victim = FindVictim(true, max_plans_);
  if (victim == nullptr) return true;
  if (entry.uses < 2 * victim->uses + kLeadToReplace) return false;
  victim->plan.reset();
  return true;
}

PlanCache::Entry* PlanCache::FindVictim(bool has_plan, size_t limit) {
  Entry* victim = nullptr;
  size_t count = 0;
  for (Entry& entry : entries_) {
    if (static_cast<bool>(entry.plan) != has_plan) continue;
    ++count;
    if (victim == nullptr || entry.uses < victim->uses) victim = &entry;
  }
  return count >= limit ? victim : nullptr;
}

bool PlanCache::AssumptionsHold(Entry& entry) {
  if (entry.checked_at == Variable::num_changes()) return true;
  const auto& resources = planner_.environment().resources;
  for (const auto& [key, shape] : entry.plan->assumed_shapes) {
    const auto found = resources.find(key);
    if (found == resources.end()) continue;
    const auto* variable = dynamic_cast<const Variable*>(found->second.get());
    if (variable != nullptr && variable->shape() != shape) return false;
  }
  entry.checked_at = Variable::num_changes();
  return true;
}

}  // namespace tensorloom
