// What every gather along an axis shares, whether it reads a tensor or a variable, on any device.
#pragma once

#include <optional>

#include "compute/gather.h"
#include "tensor/tensor.h"

namespace tensorloom {

// params.shape[:axis] + indices.shape[batch_dims:] + params.shape[axis + 1:], as far as it is
// known. Negative `axis` and `batch_dims` count from the end. Throws if the parts do not fit.
Shape GatherResultShape(const Shape& params, const Shape& indices, std::optional<int64_t> axis,
                        int64_t batch_dims);

// For known shapes that GatherResultShape accepts, with a result that is not empty.
GatherLayout LayOutGather(const Shape& params, const Shape& indices, int64_t axis,
                          int64_t batch_dims, size_t element_size);

// The integer `indices` as a tensor that reads as uint32. Throws unless all are in [0, limit).
Tensor CheckIndices(const Tensor& indices, int64_t limit);

// The slices of `tensor` at `rows` along its first axis, all of which must exist.
Tensor TakeRows(const Tensor& tensor, std::span<const uint32_t> rows);
// The slices of `a`, then those of `b`, which must be alike.
Tensor JoinRows(const Tensor& a, const Tensor& b);

// Fills `result`, which has the shape that GatherResultShape gave. Checks the indices.
void GatherInto(const Tensor& params, const Tensor& indices, int64_t axis, int64_t batch_dims,
                Tensor& result);

}  // namespace tensorloom
