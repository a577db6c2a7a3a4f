// Gathers and scatters on the GPU. An index out of range touches no memory, and is reported when
// a result is next read. Indices that the host has are checked there, which saves a wait.
#pragma once

#include "compute/gather.h"
#include "tensor/tensor.h"

namespace tensorloom::gpu {

struct Indices {
  // Each element picks one of `limit` slices. `name` stands for the tensor in errors.
  static Indices Along(const Tensor& values, int64_t limit, std::string_view name = "indices");
  // Each innermost vector picks a slice of a tensor of shape `target`.
  static Indices Into(const Tensor& values, const Shape& target);
  // Like `Along`, except that a negative one picks nothing.
  static Indices OfSegments(const Tensor& values, int64_t segments);

  Tensor values;
  // One for each coordinate of an index.
  Dims limits;
  // The shape of `values`, less the axis of coordinates.
  Shape positions;
  std::string_view name;
  // What an error says after the index's position and value. If empty, a bad index is passed over.
  std::string complaint;
  bool is_vector = false;
  bool allows_negative = false;
};

// Only checks the indices.
void Check(const Indices& indices);

// Fills a `result` that is not empty. A bad index gives zeros.
void Gather(const GatherLayout& layout, const Tensor& params, const Indices& indices,
            Tensor& result);

// An update of tensors in place, element by element, by one of the device's rules.
struct Update {
  std::string_view rule;
  // Of one shape, and with a buffer each.
  std::vector<Tensor*> targets;
  // The new values, or a gradient.
  Tensor values;
  std::vector<float> settings;
  // Leaves the targets as they were if the values came from a bad index.
  bool is_variable = true;
};

// Whether the device has the rule for targets of this dtype.
bool CanUpdate(std::string_view rule, DType dtype);

// `values` has the targets' shape.
void ApplyDense(const Update& update);

// `values` has a slice for each index. Repeated indices take effect in the order given, so the
// result is the same on every run.
void ApplySparse(const Update& update, const Indices& indices);

// Like the op Unique, but with no count to read back: `distinct` is as long as `indices`, and -1 in
// place of each repeat. Gathers and scatters that are given it pass over those.
void PaddedUnique(const Tensor& indices, Tensor& distinct, Tensor& positions);

}  // namespace tensorloom::gpu
