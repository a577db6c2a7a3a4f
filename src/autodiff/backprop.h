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

// The gradient of the targets' sum for each source, absent where there is no path. `records` are in
// the order they ran. Uses the current emitter. Throws UNIMPLEMENTED at an op with no gradient.
Gradients Backpropagate(std::span<const OpRecord> records, const GradientRequest& request);

// Adds the nodes to `graph`, under a new name scope. Eager values are captured first.
Gradients AddGradients(Graph& graph, GradientRequest request, std::string_view scope = "gradients");

}  // namespace tensorloom
