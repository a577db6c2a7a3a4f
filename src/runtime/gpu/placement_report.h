// Where the nodes of one run were placed, and how much data crossed.
#pragma once

#include <unordered_map>
#include <vector>

#include "runtime/plan.h"

namespace tensorloom {

// It points into the run's plans, so it must not outlive their session.
class PlacementReport {
 public:
  struct Node {
    const Step* step;
    // In a loop, whether it ever was.
    bool is_on_gpu;
  };

  void Record(const Step& step, bool is_on_gpu) {
    const auto [entry, is_new] = positions_.try_emplace(&step, nodes_.size());
    if (is_new) nodes_.push_back({&step, false});
    nodes_[entry->second].is_on_gpu |= is_on_gpu;
  }

  // In the order in which they first ran.
  const std::vector<Node>& nodes() const { return nodes_; }

  uint64_t bytes_to_gpu = 0;
  uint64_t bytes_from_gpu = 0;

 private:
  std::vector<Node> nodes_;
  std::unordered_map<const Step*, size_t> positions_;
};

}  // namespace tensorloom
