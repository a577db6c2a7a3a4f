// Runs a graph. Each set of feeds and fetches keeps its plans.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "framework/environment.h"
#include "runtime/schedule.h"
#include "runtime/site.h"

namespace tensorloom {

class Execution;
class PlanCache;
class Planner;
struct Plan;

struct SessionOptions {
  // Whether plans are rewritten for speed. Results are the same either way.
  bool optimize = true;
  DevicePolicy device = DevicePolicy::kCpu;
};

// A RunSpec with its plans. It keeps alive all that it needs, even past its session.
class Callable {
 public:
  Callable(RunSpec spec, std::shared_ptr<Planner> planner, DevicePolicy policy);
  ~Callable();

  const RunSpec& spec() const { return spec_; }
  // Checks the feeds, given in the spec's order, and returns a run that has not yet begun.
  // With `on_gpu`, the run is that of a session on the GPU.
  std::unique_ptr<Execution> Start(std::vector<Tensor> feeds, bool on_gpu = false) const;
  // Runs to the end, and returns the fetches. Throws if that would mean waiting for the GPU.
  std::vector<Tensor> Run(std::vector<Tensor> feeds) const;
  // The steps that would run for these feeds, one to a line.
  std::string DescribePlan(const std::vector<Tensor>& feeds) const;
  void CheckFeeds(const std::vector<Tensor>& feeds) const;
  // The steps that its plans are made from, and what makes them.
  const Plan& draft() const;
  Planner& planner() const { return *planner_; }

 private:
  std::optional<DevicePolicy> PolicyFor(const std::vector<Tensor>& feeds) const;

  RunSpec spec_;
  std::shared_ptr<Planner> planner_;
  DevicePolicy policy_;
  std::unique_ptr<PlanCache> plans_;
};

class Session {
 public:
  // The graph may keep growing.
  explicit Session(std::shared_ptr<Graph> graph, SessionOptions options = {});
  // Runs a copy of the other's graph, as `OpenCalls` makes, with the other's settings and state.
  Session(std::shared_ptr<Graph> copy, const Session& other);

  // Cached. Throws UNIMPLEMENTED, listing them all, if the fetches need ops that we lack.
  std::shared_ptr<const Callable> Prepare(const RunSpec& spec);

  Graph& graph() const;
  Environment& environment() const;

 private:
  void AddCapturedVariables() const;

  std::shared_ptr<Planner> planner_;
  DevicePolicy policy_;
  std::map<std::vector<int>, std::shared_ptr<const Callable>> callables_;
};

}  // namespace tensorloom
