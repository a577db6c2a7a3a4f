#include "graph/open_calls.h"

#include <algorithm>

#include "graph/function_call.h"

namespace tensorloom {
namespace {

// Copies the nodes of one graph: the outer one, or a function's body for one call.
struct Copier {
  Output CopyOf(Output output) const {
    Operation* copy = copies[output.op->id()];
    return copy != nullptr ? copy->output(output.index) : Output();
  }

  Operation* Add(NodeSpec spec) const {
    spec.defers_shape_errors = true;
    return target.AddNode(std::move(spec));
  }

  // `op` gives its inputs back.
  Operation* AddForwarding(NodeSpec spec, std::string_view op, const Attrs& attrs = {}) const {
    DTypes types;
    for (const Output input : spec.inputs) types.push_back(input.dtype());
    spec.bound = BoundOp::Bind(OpRegistry::Global().Get(op), attrs, types);
    return Add(std::move(spec));
  }

  // A name that the outer graph has keeps its meaning.
  std::string NameWithin(std::string_view node) const {
    std::string name = StrCat(call->name, "/", node);
    while (outer.FindOperation(name) != nullptr || target.FindOperation(name) != nullptr)
      name += '_';
    return name;
  }

  void Open(Operation& node, NodeSpec spec) {
    const Function& callee = *CalleesOf(node)[0];
    Copier body{outer, target, &spec};
    body.CopyAll(*callee.body, callee.arguments, {});
    // Apart from the results, so that waiting for the call does not compute them all.
    NodeSpec effects;
    effects.name = body.NameWithin("_effects");
    effects.control_inputs = spec.control_inputs;
    for (const Operation* effect : callee.control_results)
      effects.control_inputs.push_back(body.copies[effect->id()]);
    awaited[node.id()] = AddForwarding(std::move(effects), "NoOp");
    spec.control_inputs = {awaited[node.id()]};
    spec.inputs.clear();
    for (const Output result : callee.results) spec.inputs.push_back(body.CopyOf(result));
    copies[node.id()] =
        AddForwarding(std::move(spec), callee.results.empty() ? "NoOp" : "IdentityN",
                      {{std::string(kOpenedFunctionAttr), callee.name}});
  }

  void Copy(Operation& node, NodeSpec spec) {
    spec.bound = node.bound();
    Operation& copy = *(awaited[node.id()] = copies[node.id()] = Add(std::move(spec)));
    target.SetOrigin(copy, node);
    for (int i = 0; i < node.num_outputs(); ++i) {
      const Shape& known = node.output(i).shape();
      if (known.IsCompatibleWith(copy.output(i).shape())) target.RefineShape(copy.output(i), known);
    }
  }

  void CopyAll(Graph& source, const std::vector<Output>& arguments,
               const std::vector<Operation*>& calls) {
    awaited = copies = std::vector<Operation*>(source.num_operations());
    const std::vector<Operation*> nodes = InRunOrder(source, std::vector(copies.size(), true));
    for (Operation* node : nodes) {
      NodeSpec spec;
      spec.name = call != nullptr ? NameWithin(node->name()) : node->name();
      if (call != nullptr && node->inputs().empty()) spec.control_inputs = call->control_inputs;
      for (const Output input : node->inputs()) spec.inputs.push_back(CopyOf(input));
      for (const Operation* control : node->control_inputs())
        spec.control_inputs.push_back(awaited[control->id()]);
      const auto argument = std::ranges::find(arguments, node, &Output::op);
      if (argument != arguments.end()) {
        spec.inputs = {call->inputs[argument - arguments.begin()]};
        awaited[node->id()] = copies[node->id()] = AddForwarding(std::move(spec), "Identity");
      } else if (std::ranges::find(calls, node) != calls.end()) {
        Open(*node, std::move(spec));
      } else {
        Copy(*node, std::move(spec));
      }
    }
    for (const Operation* node : nodes) {
      Operation* copy = copies[node->id()];
      for (int i = 0; i < static_cast<int>(copy->inputs().size()); ++i) {
        if (!copy->inputs()[i]) target.ConnectBackEdge(copy, i, CopyOf(node->inputs()[i]));
      }
    }
  }

  const Graph& outer;
  Graph& target;
  // Null for the outer graph.
  const NodeSpec* call;
  // By the original's id: what has its outputs, and what to wait for in its place.
  std::vector<Operation*> copies = {};
  std::vector<Operation*> awaited = {};
};

}  // namespace

std::shared_ptr<Graph> OpenCalls(Graph& graph, const std::vector<Operation*>& calls) {
  auto opened = std::make_shared<Graph>();
  opened->set_library(graph.library());
  Copier{graph, *opened, nullptr}.CopyAll(graph, {}, calls);
  return opened;
}

}  // namespace tensorloom
