// Records how long each node takes, and the memory that it gives, in plans and in eager ops.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "framework/kernel_context.h"

namespace tensorloom {

// Hears of every kernel that runs while it exists. Several may exist at once.
class Profiler {
 public:
  struct Node {
    // An eager op is named for its type.
    std::string name;
    std::string op;
    uint64_t calls = 0;
    double milliseconds = 0;
    // The most that the outputs of one call held.
    size_t bytes = 0;
  };
  struct Call {
    size_t node;
    // In milliseconds since the profiler was made.
    double start;
    double milliseconds;
    // What all buffers held as the call ended.
    size_t live_bytes;
  };
  // Later calls count towards their nodes, but are not listed.
  static constexpr size_t kMaxCalls = 200000;

  Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  // In the order of their first calls.
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Call>& calls() const { return calls_; }
  size_t peak_bytes() const { return peak_bytes_; }

 private:
  friend class ProfiledCall;
  using Clock = std::chrono::steady_clock;

  void Record(const Invocation& call, std::string_view scope, Clock::time_point start,
              Clock::time_point end);

  Clock::time_point origin_ = Clock::now();
  std::map<std::pair<std::string, const OpEntry*>, size_t> node_numbers_;
  std::vector<Node> nodes_;
  std::vector<Call> calls_;
  size_t peak_bytes_ = BufferMemoryUsage().bytes;
};

// Times a kernel for the profilers, if there are any. The ops that a kernel itself runs count as
// part of it, and a kernel that throws is left out.
class ProfiledCall {
 public:
  ProfiledCall() {
    if (num_profilers_ > 0) [[unlikely]]
      Start();
  }
  ProfiledCall(const ProfiledCall&) = delete;
  ProfiledCall& operator=(const ProfiledCall&) = delete;
  ~ProfiledCall() {
    if (is_timed_) is_in_call_ = false;
  }

  static bool is_wanted() { return num_profilers_ > 0; }

  // `scope` comes before the node's name.
  void Finish(const Invocation& call, std::string_view scope = {}) const {
    if (is_timed_) [[unlikely]]
      Report(call, scope);
  }

 private:
  friend class Profiler;

  void Start();
  void Report(const Invocation& call, std::string_view scope) const;

  static inline size_t num_profilers_ = 0;
  static inline bool is_in_call_ = false;
  bool is_timed_ = false;
  Profiler::Clock::time_point start_;
};

}  // namespace tensorloom
