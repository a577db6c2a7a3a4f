#include "runtime/reference_aliases.h"

#include <algorithm>

#include "framework/kernel_context.h"

namespace tensorloom {
namespace {

bool Updates(const ScheduleItem& item) {
  const Operation* node = item.operation;
  return node != nullptr && !node->inputs().empty() && node->bound()->is_ref_input(0) &&
         node->entry().effects.writes();
}

// The input whose memory that output shares, or -1.
int SharedInput(const Operation& node, int output) {
  if (node.inputs().empty() || node.bound()->is_ref_output(output)) return -1;
  const FlowRole role = FlowRoleOf(node);
  if (role == FlowRole::kSwitch) return 0;
  if (role == FlowRole::kEnter) return node.attrs().GetBool("is_constant") ? 0 : -1;
  if (role != FlowRole::kNone || node.entry().effects.copies_input) return -1;
  const KernelFunction kernel = node.entry().kernel;
  return kernel == ForwardKernel || kernel == ReshapeKernel ? output : -1;
}

}  // namespace

ReferenceAliases::ReferenceAliases(const std::vector<ScheduleItem>& items,
                                   const std::vector<Output>& feeds) {
  if (std::ranges::none_of(items, Updates)) return;
  const auto is_fed = [&](Output value) { return std::ranges::find(feeds, value) != feeds.end(); };
  for (const ScheduleItem& item : items) {
    Operation* node = item.operation;
    if (node == nullptr) continue;
    // An iteration waits for the updates of the one before it.
    bool is_late = Updates(item) || FlowRoleOf(*node) == FlowRole::kEnter;
    for (const Output input : node->inputs()) is_late |= late_.contains(input.op);
    for (const Operation* control : node->control_inputs()) is_late |= late_.contains(control);
    if (is_late) late_.insert(node);

    for (int i = 0; i < node->num_outputs(); ++i) {
      const int shared = SharedInput(*node, i);
      if (shared < 0 || is_fed(node->output(i))) continue;
      const Output input = node->inputs()[shared];
      const bool is_reference = input.op->bound()->is_ref_output(input.index) && !is_fed(input);
      if (const Output reference = is_reference ? input : ForFetch(input)) {
        references_.emplace(&node->output(i).info(), reference);
      }
    }
  }
}

Output ReferenceAliases::ForInput(const Operation& node, int index) const {
  return late_.contains(&node) ? ForFetch(node.inputs()[index]) : Output();
}

Output ReferenceAliases::ForFetch(Output value) const {
  const auto found = references_.find(&value.info());
  return found != references_.end() ? found->second : Output();
}

}  // namespace tensorloom
