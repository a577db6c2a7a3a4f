// Trees that work on whole rows, which lie along the last axis. Beside element-wise ops, their
// float terms may be Softmax, LogSoftmax, and Sum, Mean and Max, which keep the axis. `_Column`
// takes nothing, and is an element's place in its row as an int32.
#pragma once

#include "gpu/tree.h"

namespace tensorloom::gpu {

// How many times an op reduces a row.
int ReductionsIn(std::string_view op);
// Whether its value has one element for each row.
bool ShortensRows(std::string_view op);

// Some of a tree's values, of one dtype, at its first elements whose numbers `stride` divides.
// `target` is filled with those of one value after those of another. If the tree has reductions,
// these are the first elements of all its rows.
struct Summary {
  Dims values;
  Tensor* target = nullptr;
  int64_t length = 0;
  int64_t stride = 1;
};

class RowDispatch {
 public:
  RowDispatch() = default;
  // The operands broadcast to `shape`, which is not empty. `result` is for the last value in that
  // shape, and may be null. Neither it nor the summary's target need be allocated until it runs.
  RowDispatch(const Tree& tree, const Shape& shape, Tensor* result, const Summary& summary = {});

  bool fits() const { return fits_; }
  void Run() { command_.Run(count_); }

 private:
  Command command_;
  int64_t count_ = 0;
  bool fits_ = false;
};

}  // namespace tensorloom::gpu
