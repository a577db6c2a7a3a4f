#include "runtime/gpu/placement_report.h"

#include "runtime/fused/fusion.h"

namespace tensorloom {

void PlacementReport::Record(const Step& step, bool is_on_gpu) {
  const auto [entry, is_new] = positions_.try_emplace(&step, steps_.size());
  if (is_new) steps_.emplace_back(&step, false);
  steps_[entry->second].second |= is_on_gpu;
}

void PlacementReport::RecordPrepared(const Plan& prepared, bool is_on_gpu) {
  for (const Step& step : prepared.steps) {
    if (step.kind == StepKind::kKernel) Record(step, is_on_gpu && step.site != Site::kCpu);
  }
}

std::vector<PlacementReport::Node> PlacementReport::ListNodes() const {
  std::vector<Node> nodes;
  for (const auto& [step, is_on_gpu] : steps_) {
    const Fusion* fusion = Fusion::Of(*step->bound);
    if (fusion == nullptr) {
      nodes.push_back({step->name, step->bound->op().name(), is_on_gpu});
      continue;
    }
    for (const Fusion::Member& member : fusion->members()) {
      nodes.push_back({member.name, member.bound->op().name(), is_on_gpu});
    }
  }
  return nodes;
}

}  // namespace tensorloom
