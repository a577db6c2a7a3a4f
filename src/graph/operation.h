// A node of a graph, and a reference to one of its outputs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/shape_context.h"

namespace tensorloom {

class Graph;
class Operation;

struct Output {
  const TensorInfo& info() const;
  DType dtype() const { return info().dtype; }
  const Shape& shape() const { return info().shape; }
  // "node:0".
  std::string name() const;
  // Each node once, in the order they were added.
  std::vector<Operation*> consumers() const;

  explicit operator bool() const { return op != nullptr; }
  bool operator==(const Output& other) const = default;

  Operation* op = nullptr;
  int index = 0;
};

// Owned by its graph.
class Operation {
 public:
  Graph& graph() const { return *graph_; }
  // Its position in the graph. Inputs come earlier, except along a loop's back edge and for those
  // that `Graph::ExtendNode` has added.
  int id() const { return id_; }
  const std::string& name() const { return name_; }
  std::string_view type() const { return bound_->op().name(); }
  const std::string& device() const { return device_; }

  const Ref<BoundOp>& bound() const { return bound_; }
  const OpEntry& entry() const { return bound_->op(); }
  const Attrs& attrs() const { return bound_->attrs(); }

  const std::vector<Output>& inputs() const { return inputs_; }
  const std::vector<Operation*>& control_inputs() const { return control_inputs_; }
  int num_outputs() const { return static_cast<int>(outputs_.size() + added_outputs_.size()); }
  // Throws if there is no such output.
  Output output(int index);
  // The encoded NodeDef fields that we do not use, kept to be written back.
  const std::string& other_fields() const { return other_fields_; }
  // The node whose state it has in a session, such as its place in a random sequence.
  const Operation& origin() const { return origin_ != nullptr ? *origin_ : *this; }

 private:
  friend class Graph;
  friend struct Output;

  TensorInfo& InfoOf(int index);

  Graph* graph_ = nullptr;
  int id_ = 0;
  std::string name_;
  std::string device_;
  Ref<BoundOp> bound_;
  std::vector<Output> inputs_;
  std::vector<Operation*> control_inputs_;
  std::vector<TensorInfo> outputs_;
  // Apart, because a tensor is known by the address of its info.
  std::vector<std::unique_ptr<TensorInfo>> added_outputs_;
  const Operation* origin_ = nullptr;
  std::vector<Operation*> consumers_;
  std::string other_fields_;
};

// "node:1" taken apart. The index is -1 if the name has none.
struct TensorName {
  static TensorName Parse(std::string_view name);

  std::string_view node;
  int index = -1;
};

}  // namespace tensorloom
