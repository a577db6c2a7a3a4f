// Where the `ops::` classes put their nodes, and where they record the first thing to go wrong.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/status.h"
#include "graph/graph.h"

namespace tensorflow {
class GraphDef;
}  // namespace tensorflow

namespace tensorloom {

// Scopes are cheap values. All that derive from one root share its graph and its status.
class [[nodiscard]] Scope {
 public:
  // The scope of a new, empty graph.
  static Scope NewRootScope();

  // Nodes are named "name/...". A name that is taken gets a suffix; an empty one adds nothing.
  Scope NewSubScope(std::string_view name) const;
  // Nodes are named `name`, with a suffix if it is taken, instead of after their op.
  Scope WithOpName(std::string_view name) const;
  // Nodes also wait for these to run.
  Scope WithControlDependencies(const std::vector<Operation*>& operations) const;
  Scope WithControlDependencies(std::initializer_list<Operation*> operations) const;
  Scope WithControlDependencies(Output output) const;
  Scope WithNoControlDependencies() const;
  // Sets the nodes' `device` field.
  Scope WithDevice(std::string_view device) const;

  bool ok() const { return status().ok(); }
  // The first error. After it, no more nodes are added.
  const Status& status() const { return shared_->status; }
  // Records `status`, unless there has been an error already.
  void UpdateStatus(Status status) const;

  // Returns the scope's error instead, if it has one.
  Status ToGraphDef(tensorflow::GraphDef* def) const;
  const std::shared_ptr<Graph>& graph() const { return shared_->graph; }
  // Empty unless set by `WithOpName`.
  const std::string& op_name() const { return op_name_; }

  // Unless there has been an error: runs `build` with this as the graph's current scope, and
  // records what it throws.
  void Build(const std::function<void(Graph&)>& build) const;

 private:
  struct Shared {
    std::shared_ptr<Graph> graph = std::make_shared<Graph>();
    Status status;
  };

  explicit Scope(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  std::shared_ptr<Shared> shared_;
  NodeScope placement_;
  std::string op_name_;
};

}  // namespace tensorloom
