#include "graph/function_call.h"

#include <unordered_set>

#include "framework/common_effects.h"
#include "tensor/cast.h"

namespace tensorloom {
namespace {

std::vector<FunctionAttr> CalleeAttrs(const Operation& node, CallKind kind) {
  const Attrs& attrs = node.attrs();
  if (kind == CallKind::kIf) {
    return {attrs.GetFunction("then_branch"), attrs.GetFunction("else_branch")};
  }
  if (kind == CallKind::kCase) return attrs.GetFunctions("branches");
  if (kind == CallKind::kWhile) return {attrs.GetFunction("cond"), attrs.GetFunction("body")};
  if (node.entry().is_implemented()) return {attrs.GetFunction("f")};
  return {{std::string(node.type()), std::make_shared<Attrs>(attrs)}};
}

bool HasTypes(const std::vector<Output>& outputs, std::span<const DType> types) {
  return std::equal(outputs.begin(), outputs.end(), types.begin(), types.end(),
                    [](Output output, DType type) { return output.dtype() == type; });
}

// An input that is still left when its node's turn comes is a back edge, or else was added later.
void Take(Operation& node, std::vector<bool>& is_left, std::vector<Operation*>& nodes) {
  is_left[node.id()] = false;
  for (const Output input : node.inputs()) {
    if (!is_left[input.op->id()] || input.op->type().ends_with("NextIteration")) continue;
    Take(*input.op, is_left, nodes);
  }
  nodes.push_back(&node);
}

}  // namespace

CallKind CallKindOf(const Operation& node) {
  const std::string_view type = node.type();
  if (!node.entry().is_implemented()) {
    return node.graph().library()->Contains(type) ? CallKind::kCall : CallKind::kNone;
  }
  if (node.entry().control == nullptr) return CallKind::kNone;
  if (type.ends_with("PartitionedCall")) return CallKind::kCall;
  if (type.ends_with("If")) return CallKind::kIf;
  if (type.ends_with("Case")) return CallKind::kCase;
  return type.ends_with("While") ? CallKind::kWhile : CallKind::kNone;
}

std::vector<const Function*> CalleesOf(Operation& node) {
  const CallKind kind = CallKindOf(node);
  const std::span<const DType> inputs = node.bound()->input_types();
  const size_t num_selectors = kind == CallKind::kIf || kind == CallKind::kCase ? 1 : 0;
  std::vector<const Function*> callees;
  for (const FunctionAttr& attr : CalleeAttrs(node, kind)) {
    const Function& callee = node.graph().library()->Instantiate(attr);
    const bool is_condition = kind == CallKind::kWhile && callees.empty();
    TL_REQUIRE(HasTypes(callee.arguments, inputs.subspan(num_selectors)) &&
                   (is_condition ? callee.results.size() == 1
                                 : HasTypes(callee.results, node.bound()->output_types())),
               "Function '", callee.name, "' does not fit the inputs and outputs of node '",
               node.name(), "'");
    callees.push_back(&callee);
  }
  return callees;
}

bool IsLoopInvariant(const Function& body, int index) {
  Output result = body.results[index];
  while (result.op->type() == "Identity") result = result.op->inputs()[0];
  return result == body.arguments[index];
}

bool IsTrue(const Tensor& predicate) {
  if (predicate.rank() != 0) return !predicate.empty();
  if (predicate.dtype() == DType::kString) return !predicate.data<std::string_view>()->empty();
  return *Cast(predicate, DType::kBool).data<bool>();
}

const Operation* FindNode(Operation& root, bool (*matches)(const OpEntry&)) {
  std::unordered_set<const void*> seen;
  std::vector<Operation*> pending = {&root};
  while (!pending.empty()) {
    Operation& node = *pending.back();
    pending.pop_back();
    if (CallKindOf(node) == CallKind::kNone) {
      if (matches(node.entry())) return &node;
      continue;
    }
    for (const Function* callee : CalleesOf(node)) {
      if (!seen.insert(callee).second) continue;
      const std::vector<Operation*> nodes = NodesToRun(*callee);
      pending.insert(pending.end(), nodes.begin(), nodes.end());
    }
  }
  return nullptr;
}

const Operation* FindUnrepeatable(Operation& root) {
  return FindNode(root, [](const OpEntry& op) { return !IsRepeatable(op.effects); });
}

std::vector<Operation*> InRunOrder(Graph& graph, std::vector<bool> is_chosen) {
  std::vector<Operation*> nodes;
  for (int id = 0; id < graph.num_operations(); ++id) {
    if (is_chosen[id]) Take(*graph.operation(id), is_chosen, nodes);
  }
  return nodes;
}

std::vector<Operation*> NodesToRun(const Function& function, bool follows_control) {
  Graph& graph = *function.body;
  std::unordered_set<const void*> given;
  for (const Output argument : function.arguments) given.insert(&argument.info());
  std::vector<Operation*> pending = function.control_results;
  const auto need = [&](Output output) {
    if (!given.contains(&output.info())) pending.push_back(output.op);
  };
  std::for_each(function.results.begin(), function.results.end(), need);
  std::vector<bool> is_needed(graph.num_operations());
  while (!pending.empty()) {
    Operation* node = pending.back();
    pending.pop_back();
    if (is_needed[node->id()]) continue;
    is_needed[node->id()] = true;
    std::for_each(node->inputs().begin(), node->inputs().end(), need);
    if (!follows_control) continue;
    for (Operation* control : node->control_inputs()) {
      if (control->num_outputs() == 1) {
        need(control->output(0));
      } else {
        pending.push_back(control);
      }
    }
  }
  return InRunOrder(graph, std::move(is_needed));
}

}  // namespace tensorloom
