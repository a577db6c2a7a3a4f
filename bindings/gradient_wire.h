// How gradients cross to JavaScript. js/autodiff/gradient-wire.ts is the other end.
#pragma once

#include "autodiff/gradient.h"
#include "wire.h"

namespace tensorloom::bindings {

// Each is three values: the dense tensor or the rows, then the indices and the dense shape.
inline Gradients ReadGradients(Request& request) {
  Gradients gradients(request.ReadInt());
  for (Gradient& gradient : gradients) {
    Value values = request.ReadValue();
    Value indices = request.ReadValue();
    Value dense_shape = request.ReadValue();
    gradient = indices ? Gradient(IndexedSlices(values, indices, dense_shape)) : Gradient(values);
  }
  return gradients;
}

inline Reply& WriteGradients(Reply& reply, const Gradients& gradients) {
  reply.WriteNumber(gradients.size());
  for (const Gradient& gradient : gradients) {
    if (gradient.is_sparse()) {
      const IndexedSlices& slices = gradient.sparse();
      reply.WriteValue(slices.values()).WriteValue(slices.indices());
      reply.WriteValue(slices.dense_shape());
    } else {
      reply.WriteValue(gradient.dense()).WriteValue({}).WriteValue({});
    }
  }
  return reply;
}

}  // namespace tensorloom::bindings
