#include "runtime/profiler.h"

#include <algorithm>
#include <utility>

namespace tensorloom {
namespace {

std::vector<Profiler*>& Profilers() {
  static auto* const profilers = new std::vector<Profiler*>();
  return *profilers;
}

}  // namespace

Profiler::Profiler() {
  Profilers().push_back(this);
  ++ProfiledCall::num_profilers_;
}

Profiler::~Profiler() {
  std::erase(Profilers(), this);
  --ProfiledCall::num_profilers_;
}

void Profiler::Record(const Invocation& call, std::string_view scope, Clock::time_point start,
                      Clock::time_point end) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  const OpEntry& op = call.bound.op();
  const std::string name = StrCat(scope, call.node_name.empty() ? op.name() : call.node_name);
  const auto [at, is_new] = node_numbers_.try_emplace({name, &op}, nodes_.size());
  if (is_new) nodes_.push_back({.name = name, .op = std::string(op.name())});

  size_t bytes = 0;
  for (const Tensor& output : call.outputs) bytes += output.size_in_bytes();
  const double milliseconds = Milliseconds(end - start).count();
  Node& node = nodes_[at->second];
  ++node.calls;
  node.milliseconds += milliseconds;
  node.bytes = std::max(node.bytes, bytes);

  const size_t live_bytes = BufferMemoryUsage().bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes);
  if (calls_.size() < kMaxCalls) {
    calls_.push_back({at->second, Milliseconds(start - origin_).count(), milliseconds, live_bytes});
  }
}

void ProfiledCall::Start() {
  is_timed_ = !std::exchange(is_in_call_, true);
  if (is_timed_) start_ = Profiler::Clock::now();
}

void ProfiledCall::Report(const Invocation& call, std::string_view scope) const {
  const Profiler::Clock::time_point end = Profiler::Clock::now();
  for (Profiler* profiler : Profilers()) profiler->Record(call, scope, start_, end);
}

}  // namespace tensorloom
