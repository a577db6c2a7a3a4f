// Reverse-mode differentiation, over a tape's records or a graph's nodes.
#pragma once

#include "autodiff/gradient.h"

namespace tensorloom {

struct GradientRequest {
  Values targets;
  // One for each target, or none at all. An absent one means ones.
  Gradients upstream;
  // Tensors, or variables' handles.
  Values sources;
};

// Whether gradients can flow through a value of this type.
bool CarriesGradient(DType dtype);

// Whether gradients can flow through an op with these attributes.
bool IsDifferentiable(const BoundOp& bound);

// Whether this is an eager handle. Its gradient goes straight to the variable, and not through the
// ops that passed the handle on.
bool IsEagerResource(const Value& value);

OpRecord RecordOf(Operation& node);

// The gradient of the targets' sum for each source, absent where there is no path. `records` are in
// the order they ran. Uses the current emitter. Throws UNIMPLEMENTED at an op with no gradient.
Gradients Backpropagate(std::span<const OpRecord> records, const GradientRequest& request);

// The same, adding the nodes to `graph` under a new name scope. Eager values are captured first.
Gradients AddGradients(Graph& graph, std::span<const OpRecord> records, GradientRequest request,
                       std::string_view scope = "gradients");
// Over all the nodes that the targets depend on.
Gradients AddGradients(Graph& graph, GradientRequest request, std::string_view scope = "gradients");

}  // namespace tensorloom
