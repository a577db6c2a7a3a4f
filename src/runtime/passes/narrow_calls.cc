#include "runtime/passes/narrow_calls.h"

#include <unordered_set>

namespace tensorloom {
namespace {

// The op's state, and not an attribute, which a file could hold too.
struct Narrowing {
  explicit Narrowing(const Attrs& /*attrs*/) {}

  KeptOutputs kept_outputs;
};

template <class List>
List Picked(const List& all, const std::vector<size_t>& indices) {
  List picked;
  for (const size_t index : indices) picked.push_back(all[index]);
  return picked;
}

bool IsLoop(const BoundOp& op) { return op.op().name().ends_with("While"); }

// Marks the loop's variables that the marked ones, the condition or an effect depend on.
void MarkNeededVariables(const Function& condition, const Function& body,
                         std::vector<bool>& is_needed) {
  std::unordered_map<const Operation*, size_t> variables;
  std::vector<const Operation*> pending = {condition.results[0].op};
  for (const Function* function : {&condition, &body}) {
    for (size_t i = 0; i < is_needed.size(); ++i) variables[function->arguments[i].op] = i;
    pending.insert(pending.end(), function->control_results.begin(),
                   function->control_results.end());
  }
  for (size_t i = 0; i < is_needed.size(); ++i) {
    if (is_needed[i]) pending.push_back(body.results[i].op);
  }
  std::unordered_set<const Operation*> seen;
  while (!pending.empty()) {
    const Operation* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    for (const Output input : node->inputs()) pending.push_back(input.op);
    pending.insert(pending.end(), node->control_inputs().begin(), node->control_inputs().end());
    if (const auto variable = variables.find(node); variable != variables.end()) {
      is_needed[variable->second] = true;
      pending.push_back(body.results[variable->second].op);
    }
  }
}

// False if a function does not fit the op, which the executor reports.
bool MarkNeeded(const BoundOp& op, FunctionLibrary& library, std::vector<bool>& is_needed) {
  const Attrs& attrs = op.attrs();
  const size_t count = is_needed.size();
  if (IsLoop(op)) {
    const Function& condition = library.Instantiate(attrs.GetFunction("cond"));
    const Function& body = library.Instantiate(attrs.GetFunction("body"));
    if (condition.arguments.size() != count || condition.results.size() != 1 ||
        body.arguments.size() != count || body.results.size() != count) {
      return false;
    }
    MarkNeededVariables(condition, body, is_needed);
    return true;
  }
  for (const auto& [name, value] : attrs) {
    if (name.starts_with('_')) continue;
    for (const FunctionAttr& function : value.items().functions) {
      if (library.Instantiate(function).results.size() != count) return false;
    }
  }
  return true;
}

}  // namespace

void NarrowCall(Step& step, const std::vector<bool>& is_slot_used, FunctionLibrary& library) {
  const BoundOp& op = *step.bound;
  std::vector<bool> is_needed;
  is_needed.reserve(step.outputs.size());
  for (const Slot slot : step.outputs) is_needed.push_back(is_slot_used[slot]);
  if (!MarkNeeded(op, library, is_needed)) return;
  std::vector<size_t> kept;
  for (size_t i = 0; i < is_needed.size(); ++i) {
    if (is_needed[i]) kept.push_back(i);
  }
  if (kept.size() == is_needed.size()) return;
  Attrs attrs = op.attrs();
  if (attrs.Has("output_shapes")) {
    const std::vector<Shape>& shapes = op.attrs().GetShapes("output_shapes");
    attrs.Set("output_shapes",
              shapes.size() == is_needed.size() ? Picked(shapes, kept) : std::vector<Shape>());
  }
  if (IsLoop(op)) step.inputs = Picked(step.inputs, kept);
  step.outputs = Picked(step.outputs, kept);
  step.bound = MakeRef<BoundOp>(op.op(), std::move(attrs),
                                IsLoop(op) ? Picked(op.input_types(), kept) : op.input_types(),
                                Picked(op.output_types(), kept));
  step.bound->State<Narrowing>().kept_outputs = std::move(kept);
}

const KeptOutputs& KeptOutputsOf(const BoundOp& caller) {
  return caller.State<Narrowing>().kept_outputs;
}

bool IsCondition(const BoundOp& caller, const FunctionAttr& function) {
  return IsLoop(caller) && &function == &caller.attrs().GetFunction("cond");
}

RunSpec PartToRun(const BoundOp& caller, const Function& callee, bool is_condition) {
  RunSpec spec{callee.arguments, callee.results, callee.control_results};
  const KeptOutputs& kept = KeptOutputsOf(caller);
  if (!kept) return spec;
  if (IsLoop(caller)) spec.feeds = Picked(spec.feeds, *kept);
  if (!is_condition) spec.fetches = Picked(spec.fetches, *kept);
  return spec;
}

}  // namespace tensorloom
