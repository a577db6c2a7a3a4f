#include "runtime/lowering.h"

#include <unordered_set>

#include "graph/function_library.h"
#include "runtime/reference_aliases.h"

namespace tensorloom {
namespace {

// Past these, calls stay calls: recursion and repeated calls must not blow a plan up.
constexpr int kMaxInlineDepth = 32;
constexpr size_t kMaxInlinedNodes = 200000;

bool HasDeadBranches(const std::vector<ScheduleItem>& items) {
  return std::any_of(items.begin(), items.end(), [](const ScheduleItem& item) {
    return item.operation != nullptr && FlowRoleOf(*item.operation) != FlowRole::kNone;
  });
}

bool IsCall(const BoundOp& bound) {
  return bound.op().name() == "PartitionedCall" || bound.op().name() == "StatefulPartitionedCall";
}

bool HasTypes(const std::vector<Output>& outputs, const DTypes& types) {
  return std::equal(outputs.begin(), outputs.end(), types.begin(), types.end(),
                    [](Output output, DType type) { return output.dtype() == type; });
}

StepKind KindOf(FlowRole role, const BoundOp& bound) {
  if (role == FlowRole::kSwitch) return StepKind::kSwitch;
  if (role == FlowRole::kMerge) return StepKind::kMerge;
  return bound.op().control != nullptr ? StepKind::kControl : StepKind::kKernel;
}

// Null for a broken function, which is an error only if a run needs it.
const Function* TryInstantiate(FunctionLibrary& library, const FunctionAttr& function) {
  try {
    return &library.Instantiate(function);
  } catch (const Error&) {
    return nullptr;
  }
}

// Whether the functions that an op calls, directly or not, may use variables they are not given.
bool MayFindVariables(const BoundOp& caller, FunctionLibrary& library) {
  std::unordered_set<const Function*> seen;
  for (std::vector<const BoundOp*> pending = {&caller}; !pending.empty();) {
    const BoundOp& bound = *pending.back();
    pending.pop_back();
    const OpEntry& op = bound.op();
    if (op.effects.opens_variable() || op.is_custom || library.Contains(op.name())) return true;
    if (op.control == nullptr) continue;
    for (const auto& [name, value] : bound.attrs()) {
      if (name.starts_with('_')) continue;
      for (const FunctionAttr& attr : value.items().functions) {
        const Function* function = TryInstantiate(library, attr);
        if (function == nullptr) return true;
        if (!seen.insert(function).second) continue;
        for (int id = 0; id < function->body->num_operations(); ++id) {
          pending.push_back(function->body->operation(id)->bound().get());
        }
      }
    }
  }
  return false;
}

// What all the graphs that go into one plan share.
struct Shared {
  Plan plan;
  StatefulOps& stateful_ops;
  size_t inlined_nodes = 0;
};

// Lowers one graph: the session's, or one call of a function.
class GraphLowering {
 public:
  GraphLowering(Shared& shared, Graph& graph, const RunSpec& spec, std::string prefix, int depth)
      : shared_(shared),
        plan_(shared.plan),
        graph_(graph),
        spec_(spec),
        items_(Schedule(graph, spec)),
        has_dead_branches_(HasDeadBranches(items_)),
        aliases_(items_, spec.feeds),
        prefix_(std::move(prefix)),
        depth_(depth) {}

  std::vector<Slot> Run(const std::vector<Slot>& feeds) {
    for (size_t i = 0; i < feeds.size(); ++i) {
      slots_[&spec_.feeds[i].info()] = feeds[i];
      fed_.insert(&spec_.feeds[i].info());
    }
    awaited_.insert(spec_.targets.begin(), spec_.targets.end());
    for (const ScheduleItem& item : items_) {
      if (item.operation == nullptr) continue;
      const std::vector<Operation*>& controls = item.operation->control_inputs();
      awaited_.insert(controls.begin(), controls.end());
    }
    for (const ScheduleItem& item : items_) LowerItem(item);
    std::vector<Slot> results;
    results.reserve(spec_.fetches.size());
    for (Output fetch : spec_.fetches) {
      // A loop empties the slot of an Enter to tell its first iteration from the later ones.
      if (FlowRoleOf(*fetch.op) == FlowRole::kEnter && !fed_.contains(&fetch.info())) {
        fetch = fetch.op->inputs()[0];
      }
      results.push_back(ValueOf(fetch, aliases_.ForFetch(fetch)));
    }
    return results;
  }

 private:
  void LowerItem(const ScheduleItem& item) {
    if (item.kind == ScheduleItem::Kind::kNode) {
      LowerNode(*item.operation);
    } else if (item.kind == ScheduleItem::Kind::kLoopStart) {
      Step& end = open_loops_.emplace_back();
      end.kind = StepKind::kLoopEnd;
      end.is_required = end.is_loop_edge = true;
      end.loop_start = static_cast<int>(plan_.steps.size());
    } else {
      plan_.steps.push_back(std::move(open_loops_.back()));
      open_loops_.pop_back();
    }
  }

  // Made on first mention, since a back edge is read before its source is lowered.
  Slot SlotOf(Output output) {
    const auto [at, is_new] = slots_.try_emplace(&output.info());
    if (is_new) at->second = plan_.NewSlot();
    return at->second;
  }

  // A reference variable is read just before each use of its value. `shared` is null, or the
  // reference whose memory the value shares.
  Slot ValueOf(Output output, Output shared) {
    const bool is_reference =
        output.op->bound()->is_ref_output(output.index) && !fed_.contains(&output.info());
    if (!is_reference && !shared) return SlotOf(output);
    Step& read = plan_.steps.emplace_back();
    if (shared) {
      read.bound =
          BoundOp::Bind(OpRegistry::Global().Get("_ReadAgain"), {}, DTypes(2, output.dtype()));
      read.inputs = {SlotOf(shared), SlotOf(output)};
    } else {
      read.bound = BoundOp::Bind(OpRegistry::Global().Get("ReadVariableOp"),
                                 {{"dtype", output.dtype()}}, DTypes{DType::kResource});
      read.inputs = {SlotOf(output)};
    }
    read.name = prefix_ + output.op->name();
    read.outputs = {plan_.NewSlot()};
    return read.outputs[0];
  }

  Ref<BoundOp> BoundOf(const Operation& node) {
    const Ref<BoundOp>& bound = node.bound();
    if (!node.entry().is_implemented() && graph_.library()->Contains(node.type())) {
      const FunctionAttr function{std::string(node.type()), std::make_shared<Attrs>(node.attrs())};
      return BoundOp::Bind(OpRegistry::Global().Get("StatefulPartitionedCall"),
                           {{"f", function}, {"Tout", bound->output_types()}},
                           bound->input_types());
    }
    // A call has no state of its own, and may have been extended since an earlier plan.
    if (!node.entry().signature().is_stateful || node.entry().control != nullptr) return bound;
    Ref<BoundOp>& own = shared_.stateful_ops[&node.origin()];
    if (!own) own = bound->Clone();
    return own;
  }

  void LowerNode(Operation& node) {
    const FlowRole role = FlowRoleOf(node);
    Step step;
    step.bound = BoundOf(node);
    step.kind = KindOf(role, *step.bound);
    step.name = prefix_ + node.name();
    step.is_required = awaited_.contains(&node);
    for (int i = 0; i < step.bound->num_inputs(); ++i) {
      const Output input = node.inputs()[i];
      step.inputs.push_back(
          step.bound->is_ref_input(i) ? SlotOf(input) : ValueOf(input, aliases_.ForInput(node, i)));
    }
    if (IsCall(*step.bound) && TryInline(node, step)) return;
    step.may_find_variables =
        step.kind == StepKind::kControl && MayFindVariables(*step.bound, *graph_.library());
    for (int i = 0; i < node.num_outputs(); ++i) {
      const Output output = node.output(i);
      step.outputs.push_back(fed_.contains(&output.info()) ? plan_.NewSlot() : SlotOf(output));
    }
    if (has_dead_branches_) TrackDeadness(node, role, step);
    plan_.steps.push_back(std::move(step));
  }

  void TrackDeadness(const Operation& node, FlowRole role, Step& step) {
    bool may_be_dead = role != FlowRole::kNone;
    for (const Output input : node.inputs()) may_be_dead |= maybe_dead_.contains(input.op);
    for (const Operation* control : node.control_inputs()) {
      const auto source = maybe_dead_.find(control);
      if (source == maybe_dead_.end() || role == FlowRole::kMerge) continue;
      Step& source_step = plan_.steps[source->second];
      if (source_step.token == kNoSlot) source_step.token = plan_.NewSlot();
      step.guards.push_back(source_step.token);
      may_be_dead = true;
    }
    if (may_be_dead) maybe_dead_.emplace(&node, plan_.steps.size());
    step.is_loop_edge =
        role == FlowRole::kEnter || role == FlowRole::kExit || role == FlowRole::kNextIteration;
    step.feeds_one_iteration = role == FlowRole::kNextIteration ||
                               (role == FlowRole::kEnter && !node.attrs().GetBool("is_constant"));
    if (role == FlowRole::kNextIteration) open_loops_.back().inputs.push_back(step.outputs[0]);
  }

  bool TryInline(Operation& node, const Step& call) {
    if (has_dead_branches_ || depth_ >= kMaxInlineDepth ||
        shared_.inlined_nodes > kMaxInlinedNodes) {
      return false;
    }
    const Function& function = graph_.library()->Instantiate(call.bound->attrs().GetFunction("f"));
    // The executor reports a mismatch.
    if (!HasTypes(function.arguments, call.bound->input_types()) ||
        !HasTypes(function.results, call.bound->output_types())) {
      return false;
    }
    const RunSpec spec{function.arguments, function.results, function.control_results};
    GraphLowering body(shared_, *function.body, spec, call.name + "/", depth_ + 1);
    if (body.has_dead_branches_) return false;
    shared_.inlined_nodes += body.items_.size();
    const std::vector<Slot> results = body.Run(call.inputs);
    // A slot that is already there is a feed's.
    for (int i = 0; i < node.num_outputs(); ++i)
      slots_.try_emplace(&node.output(i).info(), results[i]);
    return true;
  }

  Shared& shared_;
  Plan& plan_;
  Graph& graph_;
  const RunSpec& spec_;
  const std::vector<ScheduleItem> items_;
  const bool has_dead_branches_;
  const ReferenceAliases aliases_;
  const std::string prefix_;
  const int depth_;

  std::unordered_map<const TensorInfo*, Slot> slots_;
  std::unordered_set<const TensorInfo*> fed_;
  // Targets and control inputs.
  std::unordered_set<const Operation*> awaited_;
  // With the index of each one's step.
  std::unordered_map<const Operation*, size_t> maybe_dead_;
  // The end step of each loop that has started.
  std::vector<Step> open_loops_;
};

}  // namespace

Plan Lower(Graph& graph, const RunSpec& spec, StatefulOps& stateful_ops) {
  Shared shared{{}, stateful_ops};
  Plan& plan = shared.plan;
  for (const Output feed : spec.feeds) {
    plan.arguments.push_back(plan.NewSlot());
    plan.argument_types.push_back(feed.dtype());
  }
  plan.results = GraphLowering(shared, graph, spec, "", 0).Run(plan.arguments);
  for (const Output fetch : spec.fetches) plan.result_names.push_back(fetch.name());
  return std::move(plan);
}

}  // namespace tensorloom
