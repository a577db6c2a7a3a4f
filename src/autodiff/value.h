// A tensor in either mode, and the one way to apply an op to it.
#pragma once

#include <memory>
#include <vector>

#include "graph/graph.h"

namespace tensorloom {

// An eager tensor or a graph's output. Copies are cheap and are the same value to a gradient tape.
class Value {
 public:
  // No value.
  Value() = default;
  Value(Tensor tensor);
  // Keeps the graph alive.
  Value(Output output);

  explicit operator bool() const { return static_cast<bool>(state_); }
  bool is_symbolic() const { return static_cast<bool>(state_->output); }
  // Only for an eager value.
  const Tensor& tensor() const { return state_->tensor; }
  // Only for a symbolic value.
  Output output() const { return state_->output; }

  DType dtype() const;
  // As far as it is known.
  const Shape& shape() const;
  int rank() const { return shape().rank(); }
  // The eager tensor, or a graph's constant; otherwise null.
  const Tensor* constant() const;
  // The same for all copies of one value. For a symbolic one, the same for all values of its
  // output.
  const void* identity() const;
  // Whether nothing else, such as a tape, holds this value.
  bool is_only_copy() const { return state_->has_one_owner(); }

 private:
  struct State : RefCounted {
    Tensor tensor;
    Output output;
    std::shared_ptr<Graph> graph;
  };

  Ref<State> state_;
};

using Values = std::vector<Value>;

// Where ops go: they are computed at once, or become nodes.
class Emitter {
 public:
  virtual ~Emitter() = default;
  // Attributes that the inputs imply, or that have defaults, may be left out.
  virtual Values Emit(const OpEntry& op, std::span<const Value> inputs, const Attrs& attrs) = 0;
  // Null if ops are computed at once.
  virtual Graph* graph() const { return nullptr; }
};

// Adds nodes to a graph, in its current scope.
class GraphEmitter : public Emitter {
 public:
  explicit GraphEmitter(Graph& graph) : graph_(graph) {}

  Values Emit(const OpEntry& op, std::span<const Value> inputs, const Attrs& attrs) override;
  Graph* graph() const override { return &graph_; }
  // An eager tensor becomes a constant, and an eager variable is captured. In a function that is
  // being built, a value from outside becomes an argument.
  Output Capture(const Value& value);

 private:
  Graph& graph_;
};

// Makes an emitter the one that `Emit` uses, for as long as this lives.
class EmitterScope {
 public:
  explicit EmitterScope(Emitter& emitter);
  EmitterScope(const EmitterScope&) = delete;
  EmitterScope& operator=(const EmitterScope&) = delete;
  ~EmitterScope();

 private:
  Emitter* previous_;
};

// The current emitter's graph, or null.
Graph* CurrentGraph();

// Applies an op through the current emitter, and returns all its outputs.
Values EmitAll(std::string_view op, std::span<const Value> inputs, const Attrs& attrs = {});
Values EmitAll(std::string_view op, std::initializer_list<Value> inputs, const Attrs& attrs = {});
// The same, for the first output.
Value Emit(std::string_view op, std::span<const Value> inputs, const Attrs& attrs = {});
Value Emit(std::string_view op, std::initializer_list<Value> inputs, const Attrs& attrs = {});

}  // namespace tensorloom
