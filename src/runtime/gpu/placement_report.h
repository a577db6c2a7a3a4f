// Where the nodes of one run were placed, and how much data crossed.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/plan.h"

namespace tensorloom {

// It points into the plans of the run's functions, so it must not outlive their session.
class PlacementReport {
 public:
  struct Node {
    std::string_view name;
    std::string_view op;
    // In a loop, whether it ever was.
    bool is_on_gpu;
  };

  void Record(const Step& step, bool is_on_gpu);
  // For a preparation that ran earlier, given whether any of its results is on the GPU.
  void RecordPrepared(const Plan& prepared, bool is_on_gpu);
  // In the order in which they first ran, each member of a fusion by itself.
  std::vector<Node> ListNodes() const;

  // The run's plan, which its session may drop.
  std::shared_ptr<const Plan> plan;
  uint64_t bytes_to_gpu = 0;
  uint64_t bytes_from_gpu = 0;

 private:
  std::vector<std::pair<const Step*, bool>> steps_;
  std::unordered_map<const Step*, size_t> positions_;
};

}  // namespace tensorloom
