// Element-wise formulas and reductions on the GPU.
#pragma once

#include "compute/reduce.h"
#include "tensor/tensor.h"

namespace tensorloom::gpu {

// Whether the device has a formula for the element-wise op with these types.
bool CanMap(std::string_view op, const DTypes& inputs, DType output);
// The inputs broadcast to `shape`. `setting` is the op's float attribute, if it has one.
Tensor Map(std::string_view op, std::span<const Tensor> inputs, DType dtype, const Shape& shape,
           float setting = 0);
// The same for a result like the first input.
Tensor Map(std::string_view op, std::initializer_list<Tensor> inputs);

// `op` is Sum, Prod, Max, Min, All or Any. The order of the terms depends only on the shape.
bool CanReduce(std::string_view op, DType dtype);
Tensor Reduce(std::string_view op, Tensor input, const AxisSet& axes, const Shape& shape);

// `op` is ArgMax or ArgMin, and the axis is not empty.
void FindExtremes(std::string_view op, const Tensor& input, int axis, Tensor& result);

// `op` is Softmax or LogSoftmax, along the last axis.
Tensor Softmax(std::string_view op, const Tensor& logits);

}  // namespace tensorloom::gpu
