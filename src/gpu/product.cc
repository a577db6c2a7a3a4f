#include "gpu/product.h"

#include "compute/strided_copy.h"
#include "gpu/commands.h"

namespace tensorloom::gpu {

void MatMul(const Tensor& left, bool transpose_left, const Tensor& right, bool transpose_right,
            Tensor& result) {
  if (result.empty()) return;
  const Dims left_strides = BroadcastStrides(left.shape(), result.rank());
  const Dims right_strides = BroadcastStrides(right.shape(), result.rank());
  MatmulCommand::StackSpace stack;
  for (int axis = 0; axis < result.rank() - 2; ++axis) {
    stack.Append(result.dim(axis), {.left = left_strides[axis], .right = right_strides[axis]});
  }
  const int64_t rows = result.dim(-2);
  const int64_t columns = result.dim(-1);
  const int64_t depth = left.dim(transpose_left ? -2 : -1);
  Run(MatmulCommand{.left = left,
                    .right = right,
                    .result = result,
                    .rows = rows,
                    .columns = columns,
                    .depth = depth,
                    .left_row_stride = transpose_left ? 1 : depth,
                    .left_depth_stride = transpose_left ? rows : 1,
                    .right_depth_stride = transpose_right ? 1 : columns,
                    .right_column_stride = transpose_right ? depth : 1,
                    .stack = stack},
      stack.num_elements() * DivideRoundingUp(rows, kProductTile) *
          DivideRoundingUp(columns, kProductTile));
}

}  // namespace tensorloom::gpu
