// A sparse tensor made of some rows of a dense one: dense[indices[i]] += values[i].
#pragma once

#include "autodiff/value.h"

namespace tensorloom {

// Its parts are checked against each other when it is used, not when it is built.
class IndexedSlices {
 public:
  // `dense_shape` may be absent.
  IndexedSlices(Value values, Value indices, Value dense_shape = {});

  const Value& values() const { return values_; }
  const Value& indices() const { return indices_; }
  const Value& dense_shape() const { return dense_shape_; }

  DType dtype() const { return values_.dtype(); }
  // The dense tensor's, as far as it is known.
  Shape shape() const;
  // The node that produces the values; null if they are eager.
  Operation* op() const;

  // The dense tensor, with repeated indices summed. Uses the current emitter.
  Value ToDense() const;

 private:
  Value values_;
  Value indices_;
  Value dense_shape_;
};

}  // namespace tensorloom
