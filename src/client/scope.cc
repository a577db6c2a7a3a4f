#include "client/scope.h"

#include <algorithm>
#include <utility>

#include "graph/graph_def.h"
#include "proto/graph.pb.h"

namespace tensorloom {

Scope Scope::NewRootScope() { return Scope(std::make_shared<Shared>()); }

Scope Scope::NewSubScope(std::string_view name) const {
  Scope child = WithOpName("");
  if (!name.empty()) {
    Build([&](Graph& graph) { child.placement_.prefix = graph.NewNameScope(name); });
  }
  return child;
}

Scope Scope::WithOpName(std::string_view name) const {
  Scope child = *this;
  child.op_name_ = name;
  return child;
}

Scope Scope::WithControlDependencies(const std::vector<Operation*>& operations) const {
  Scope child = *this;
  std::vector<Operation*>& controls = child.placement_.control_inputs;
  Build([&](const Graph& graph) {
    for (Operation* operation : operations) {
      TL_REQUIRE(operation != nullptr, "A control dependency is null");
      graph.RequireOwned(operation);
      if (std::ranges::count(controls, operation) == 0) controls.push_back(operation);
    }
  });
  return child;
}

Scope Scope::WithControlDependencies(std::initializer_list<Operation*> operations) const {
  return WithControlDependencies(std::vector(operations));
}

Scope Scope::WithControlDependencies(Output output) const {
  return WithControlDependencies({output.op});
}

Scope Scope::WithNoControlDependencies() const {
  Scope child = *this;
  child.placement_.control_inputs.clear();
  return child;
}

Scope Scope::WithDevice(std::string_view device) const {
  Scope child = *this;
  child.placement_.device = device;
  return child;
}

void Scope::UpdateStatus(Status status) const {
  if (ok()) shared_->status = std::move(status);
}

Status Scope::ToGraphDef(tensorflow::GraphDef* def) const {
  return Status::Of([&] {
    status().ThrowIfError();
    TL_REQUIRE(def != nullptr, "The GraphDef to fill is null");
    TL_REQUIRE(def->ParseFromString(EncodeGraphDef(*graph())), "A name in the graph is not UTF-8");
  });
}

void Scope::Build(const std::function<void(Graph&)>& build) const {
  if (!ok()) return;
  Graph& graph = *shared_->graph;
  NodeScope previous = std::exchange(graph.scope(), placement_);
  UpdateStatus(Status::Of([&] { build(graph); }));
  graph.scope() = std::move(previous);
}

}  // namespace tensorloom
