// Cutting a tensor into elements and joining them again, for tensor lists and tensor arrays.
#pragma once

#include <vector>

#include "framework/kernel_context.h"

namespace tensorloom {

// `count` as the length of a list. Throws if it is negative or could not be held.
size_t CheckedLength(int64_t count);

// A view of `tensor[index]`.
Tensor RowOf(const Tensor& tensor, size_t index);
// Views of consecutive runs of rows, which must add up to the whole tensor.
std::vector<Tensor> SplitRows(const Tensor& tensor, const Tensor& lengths);

// Absent elements are zeros. `element_shape` is what is known besides the elements' own shapes.
Tensor StackElements(std::span<const Tensor> elements, DType dtype, Shape element_shape);
// Sets output 0 to the elements joined along their first axis, and output 1 to their lengths. An
// absent element is zeros, with its length from `element_shape` or else `lengths`.
void ConcatElements(KernelContext& c, std::span<const Tensor> elements, const Shape& element_shape,
                    const Dims& lengths);

}  // namespace tensorloom
