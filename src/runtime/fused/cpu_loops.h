// The CPU's fast loops. Each is null unless the stages from `stage` on, and their shapes, suit it.
#pragma once

#include "framework/bound_op.h"
#include "runtime/fused/lowered_program.h"

namespace tensorloom {

// A float32 product or convolution, with what follows it applied as the sums leave the registers.
std::unique_ptr<Loop> TryProductLoop(const ShapedProgram& shaped, int stage);

// A float32 expression, a block at a time, so that what lies between its terms stays in cache.
std::unique_ptr<Loop> TryExpressionLoop(const ShapedProgram& shaped, int stage);
inline constexpr size_t kMaxExpressionTerms = 16;

// The stages of a Normalization over the last axis, a row at a time.
std::unique_ptr<Loop> TryNormalizationLoop(const ShapedProgram& shaped, int stage);

// The terms of an expression from `first` on, each by its op's kernel.
class TermKernels {
 public:
  TermKernels(const ShapedProgram& shaped, int stage, int first);

  // `skipped` is the value of the term before `first`. They need no earlier term's.
  Tensor Run(const Values& values, Tensor skipped = {}) const;

 private:
  const ShapedProgram& shaped_;
  int stage_;
  int first_;
  std::vector<Ref<BoundOp>> ops_;
  // By value of the expression: the last of these terms to use it, or -1.
  std::vector<int> last_terms_;
};

}  // namespace tensorloom
