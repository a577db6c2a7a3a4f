// A dataflow graph. Nodes are only ever added, so pointers to them last as long as it does.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>

#include "graph/operation.h"

namespace tensorloom {

class FunctionLibrary;

// Where new nodes go. A Graph has a current one, and the C++ client derives its own.
struct NodeScope {
  // Empty, or ending in '/'.
  std::string prefix;
  std::vector<Operation*> control_inputs;
  std::string device;
};

// A node to add exactly as described.
struct NodeSpec {
  std::string name;
  Ref<BoundOp> bound;
  // Null for a loop's back edge, until `ConnectBackEdge`.
  std::vector<Output> inputs;
  std::vector<Operation*> control_inputs;
  std::string device;
  std::string other_fields;
  // Leaves the outputs' shapes unknown when the inputs do not fit, so that a file's unused nodes
  // are no obstacle. The error comes if the node is ever run.
  bool defers_shape_errors = false;
};

// Always held by a std::shared_ptr.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // Adds a node in the current scope, under a unique name made from `name` or else from the op's.
  // A name that ends in '/' is used as it stands, less the slash. A failure changes nothing.
  Operation* AddOperation(const OpEntry& op, std::span<const Output> inputs, Attrs attrs = {},
                          std::string_view name = {});
  Output AddConstant(TensorAttr value, std::string_view name = {});

  // The node that stands for an eager variable here: a VarHandleOp, added on first use, whose
  // shared name every session of this graph resolves to that very variable.
  Output CaptureVariable(const Tensor& handle);
  // The same for any resource, such as a table, given the op that would create it.
  Output CaptureResource(Object& resource, std::string name, const OpEntry& op, Attrs attrs);
  // By shared name.
  const std::map<std::string, Ref<Object>>& captured_variables() const {
    return captured_variables_;
  }

  // From now on each stateful node waits for the one before it, as the statements of a program do.
  void KeepProgramOrder() { keeps_program_order_ = true; }
  bool keeps_program_order() const { return keeps_program_order_; }
  // Running it runs them all. Null if there are none.
  Operation* last_stateful_operation() const { return last_stateful_; }

  Operation* AddNode(NodeSpec spec);
  void ConnectBackEdge(Operation* merge, int input_index, Output source);
  // Gives a node more outputs. `bound` must give the present ones as they were, with the same
  // effects, so that plans already made stay right. The added inputs must not depend on the node.
  void ExtendNode(Operation& node, Ref<BoundOp> bound, std::span<const Output> added_inputs);
  // Has a copy of a node share the state of the original, which must last as long.
  void SetOrigin(Operation& copy, const Operation& original);
  // Adds to what is known of a tensor. Throws if the two disagree.
  void RefineShape(Output output, const Shape& shape);
  void SetHandleInfo(Output output, HandleInfo handle);

  // Replace it, or change it, and put the old one back afterwards.
  NodeScope& scope() { return scope_; }
  // Reserves a unique name scope within the current one, and returns its prefix. An empty name is
  // the root, and one that ends in '/' is re-entered as it stands.
  std::string NewNameScope(std::string_view name);

  int num_operations() const { return static_cast<int>(operations_.size()); }
  Operation* operation(int id) { return &operations_[id]; }
  const Operation* operation(int id) const { return &operations_[id]; }
  Operation* FindOperation(std::string_view name) const;
  // These throw NOT_FOUND. "x" means "x:0".
  Operation* GetOperation(std::string_view name) const;
  Output GetOutput(std::string_view name) const;
  // Throws unless the node is one of this graph's.
  void RequireOwned(const Operation* operation) const;

  // Shared with graphs that call this one's functions.
  const std::shared_ptr<FunctionLibrary>& library() const { return library_; }
  void set_library(std::shared_ptr<FunctionLibrary> library) { library_ = std::move(library); }

  // The GraphDef version whose rules apply.
  int producer() const { return producer_; }
  void set_producer(int version) { producer_ = version; }
  // The encoded GraphDef fields that we do not use, kept to be written back.
  std::string& other_fields() { return other_fields_; }
  const std::string& other_fields() const { return other_fields_; }

 private:
  struct UniqueName {
    std::string name;
    // The entry of `name_counts_` to advance if the name is used.
    std::string key;
    int count;
  };

  UniqueName ProposeName(std::string_view name) const;
  void Reserve(const UniqueName& unique);

  std::deque<Operation> operations_;
  std::unordered_map<std::string_view, Operation*> by_name_;
  // By lower-case name: TensorFlow keeps names distinct on file systems that ignore case.
  std::unordered_map<std::string, int> name_counts_;
  NodeScope scope_;
  std::map<std::string, Ref<Object>> captured_variables_;
  std::unordered_map<const Object*, Output> capture_nodes_;
  bool keeps_program_order_ = false;
  Operation* last_stateful_ = nullptr;
  std::shared_ptr<FunctionLibrary> library_;
  int producer_ = kGraphDefVersion;
  std::string other_fields_;
};

}  // namespace tensorloom
