// Products on the GPU, of tensors that are read and written where they lie. Sums are float32, and
// the order of their terms depends only on the shapes.
#pragma once

#include <array>
#include <vector>

#include "gpu/epilogue.h"

namespace tensorloom::gpu {

// For each matrix of a stack, row and column: the sum over the depth of left × right.
struct Contraction {
  // Axes are grouped by these roles, and lists of three are for these tensors.
  enum Role : uint8_t { kStack, kRows, kColumns, kDepth };
  enum Side : uint8_t { kLeft, kRight, kResult };
  using Three = std::array<int64_t, 3>;

  struct Axis {
    int64_t size;
    Three strides;
    // If not 0, the axis also moves each tensor's coordinate in that spatial dimension.
    int dimension = 0;
    Three steps = {};
    // Whether a shader may be made for this size alone.
    bool is_fixed = false;
  };

  // Within a role, from the outermost axis inwards. The left factor may vary along the columns.
  void Add(Role role, const Axis& axis);
  // In the role that the strides imply.
  void Add(int64_t size, const Three& strides);
  // Once the dimension's axes are added: the tensor's coordinate there is `start` at first, and it
  // has elements, `stride` apart, only from 0 to `limit`.
  void Bound(Side side, int dimension, int64_t start, int64_t limit, int64_t stride);
  // Exchanges two tensors, and two roles.
  void Exchange(Side a, Side b, Role first, Role second);

  std::array<std::vector<Axis>, 4> axes;
  Three starts = {};
  std::array<std::vector<Edge>, 3> edges;
  // Whether a term beyond an edge is left out. Otherwise a factor is 0 there.
  bool skips_padding = false;
  // Whether some of the result is never reached, and so is 0.
  bool has_gaps = false;
};

// Each tensor is float32 or float16; the result `dtype`, unless there is an epilogue. If one is
// empty, the contraction is not looked at.
Tensor Contract(Contraction contraction, const Tensor& left, const Tensor& right, DType dtype,
                const Shape& shape, Epilogue epilogue = {});

// Stacks of matrices, which broadcast to that of `shape`.
Tensor MatMul(const Tensor& left, bool transpose_left, const Tensor& right, bool transpose_right,
              const Shape& shape, Epilogue epilogue = {});

}  // namespace tensorloom::gpu
