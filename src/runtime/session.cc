#include "runtime/session.h"

#include <set>

#include "runtime/execution.h"
#include "runtime/gpu/placement.h"
#include "runtime/plan_cache.h"

namespace tensorloom {

Callable::Callable(RunSpec spec, std::shared_ptr<Planner> planner, DevicePolicy policy)
    : spec_(std::move(spec)), planner_(std::move(planner)), policy_(policy) {
  std::set<const TensorInfo*> fed;
  for (const Output feed : spec_.feeds) {
    TL_REQUIRE(fed.insert(&feed.info()).second, "Tensor '", feed.name(), "' is fed twice");
  }
  plans_ = std::make_unique<PlanCache>(*planner_, planner_->Draft(spec_, PolicyFor({})));
}

Callable::~Callable() = default;

PlanPolicy Callable::PolicyFor(const std::vector<Tensor>& feeds) const {
  if (policy_ == DevicePolicy::kGpu) return policy_;
  if (Device::installed == nullptr) return std::nullopt;
  // Even if nothing is there now, a custom op or the program may move a value during the run.
  if (policy_ == DevicePolicy::kCpu || !IsAnythingOnGpu()) return DevicePolicy::kCpu;
  bool has_residents = false;
  for (const Tensor& feed : feeds) has_residents |= ContentsOf(feed).is_on_device();
  for (const auto& [name, resource] : planner_->environment().resources) {
    has_residents |= ContentsOf(Tensor::Handle(DType::kResource, resource)).is_on_device();
  }
  return has_residents ? policy_ : DevicePolicy::kCpu;
}

void Callable::CheckFeeds(const std::vector<Tensor>& feeds) const {
  TL_REQUIRE(feeds.size() == spec_.feeds.size(), "Expected ", spec_.feeds.size(),
             " feeds, but got ", feeds.size());
  for (size_t i = 0; i < feeds.size(); ++i) {
    const TensorInfo& expected = spec_.feeds[i].info();
    TL_REQUIRE(
        feeds[i].dtype() == expected.dtype && feeds[i].shape().IsCompatibleWith(expected.shape),
        "Cannot feed ", feeds[i].dtype(), feeds[i].shape(), " to '", spec_.feeds[i].name(),
        "', which is ", expected.dtype, expected.shape);
  }
}

std::unique_ptr<Execution> Callable::Start(std::vector<Tensor> feeds, bool on_gpu) const {
  CheckFeeds(feeds);
  std::shared_ptr<const Plan> plan =
      plans_->Find(on_gpu ? DevicePolicy::kGpu : PolicyFor(feeds), feeds);
  return std::make_unique<Execution>(planner_, std::move(plan), std::move(feeds));
}

std::vector<Tensor> Callable::Run(std::vector<Tensor> feeds) const {
  const std::unique_ptr<Execution> execution = Start(std::move(feeds));
  execution->Finish();
  return execution->TakeResults();
}

std::string Callable::DescribePlan(const std::vector<Tensor>& feeds) const {
  CheckFeeds(feeds);
  return StrCat(*plans_->Find(PolicyFor(feeds), feeds));
}

const Plan& Callable::draft() const { return plans_->draft(); }

Session::Session(std::shared_ptr<Graph> graph, SessionOptions options)
    : planner_(std::make_shared<Planner>(std::move(graph), options.optimize)),
      policy_(options.device) {}

Session::Session(std::shared_ptr<Graph> copy, const Session& other)
    : planner_(std::make_shared<Planner>(std::move(copy), *other.planner_)),
      policy_(other.policy_) {
  other.AddCapturedVariables();
}

void Session::AddCapturedVariables() const {
  for (const auto& [name, variable] : graph().captured_variables()) {
    environment().resources.try_emplace(name, variable);
  }
}

std::shared_ptr<const Callable> Session::Prepare(const RunSpec& spec) {
  std::vector<int> key;
  for (const std::vector<Output>* outputs : {&spec.feeds, &spec.fetches}) {
    for (const Output output : *outputs) {
      graph().RequireOwned(output.op);
      key.insert(key.end(), {output.op->id(), output.index});
    }
    key.push_back(-1);
  }
  for (const Operation* target : spec.targets) {
    graph().RequireOwned(target);
    key.push_back(target->id());
  }
  if (const auto found = callables_.find(key); found != callables_.end()) return found->second;
  AddCapturedVariables();
  return callables_.emplace(std::move(key), std::make_shared<Callable>(spec, planner_, policy_))
      .first->second;
}

Graph& Session::graph() const { return planner_->graph(); }

Environment& Session::environment() const { return planner_->environment(); }

}  // namespace tensorloom
