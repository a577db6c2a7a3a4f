// Attention on the CPU: a product, element-wise steps around a softmax, and another product.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compute/row.h"
#include "framework/shape_context.h"
#include "runtime/fused/fusion.h"
#include "runtime/fused/lowered_program.h"

namespace tensorloom {

// Where a stack of matrices lies in one of the fusion's inputs, or in its result. Steps count
// elements, and are 0 along an axis that is broadcast.
struct MatrixStack {
  size_t input = 0;
  std::vector<size_t> offsets;
  size_t row_step = 0;
  size_t column_step = 0;
};

struct Attention {
  // What is done to the scores between the products.
  struct Term {
    // Null for the softmax.
    RowFunction row = nullptr;
    // One without offsets stands for the scores.
    std::vector<MatrixStack> operands;
  };

  size_t num_queries = 0;
  size_t num_keys = 0;
  size_t key_size = 0;
  size_t value_size = 0;
  // A key is a column, so that each is the operand of a plain product.
  MatrixStack queries, keys, values, result;
  std::vector<Term> terms;
  Shape result_shape;
};

// The row function that can apply the op to the scores, or null.
RowFunction FindScoreRow(const BoundOp& bound);

// A Fusion::MemberLowering. The members are: transposes of the products' operands; the first
// product and each step up to the second; and perhaps a transpose of the result.
std::unique_ptr<Loop> LowerAttention(const Fusion& fusion, std::span<const TensorInfo> infos);

// Null unless the products can read and write those matrices where they lie, and gain by it.
std::unique_ptr<Loop> TryAttentionLoop(Attention attention);

}  // namespace tensorloom
