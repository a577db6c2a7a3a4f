// Which outputs of an op that parses records hold what, as its attributes say.
#pragma once

#include <vector>

#include "framework/attrs.h"

namespace tensorloom {

// What is asked of the records' features, or of their feature lists. The outputs are the sparse
// features' indices, values and shapes, and the dense features. Then come the lengths of dense
// lists, and the ragged features' values and splits.
struct FeatureLayout {
  int num_dense() const { return static_cast<int>(dense_shapes.size()); }
  int sparse(int part, int i) const { return first + part * num_sparse + i; }
  int dense(int i) const { return sparse(3, i); }
  int lengths(int i) const { return dense(num_dense() + i); }
  int ragged(int part, int i) const {
    return lengths(has_lengths ? num_dense() : 0) + part * num_ragged + i;
  }

  int num_sparse = 0;
  std::vector<Shape> dense_shapes;
  int num_ragged = 0;
  int first = 0;
  bool has_lengths = false;
};

struct ExampleLayout {
  // Throws if the attributes disagree.
  explicit ExampleLayout(const Attrs& attrs);

  FeatureLayout features;
  FeatureLayout lists;
};

}  // namespace tensorloom
