// Element-wise formulas and reductions on the GPU.
#pragma once

#include "compute/reduce.h"
#include "tensor/tensor.h"

namespace tensorloom::gpu {

class Tree;

// Whether the device has a formula for the element-wise op with these types.
bool CanMap(std::string_view op, const DTypes& inputs, DType output);
// The inputs broadcast to `shape`. `setting` is the op's float attribute, if it has one.
Tensor Map(std::string_view op, std::span<const Tensor> inputs, DType dtype, const Shape& shape,
           float setting = 0);
// The same for a result like the first input.
Tensor Map(std::string_view op, std::initializer_list<Tensor> inputs);

// `op` is Sum, Mean, Prod, Max, Min, All or Any, or for one axis that is not empty, ArgMax or
// ArgMin. The order of the terms depends only on the shape and the device.
bool CanReduce(std::string_view op, DType dtype);
// Of what a tree gives in the shape `full`. Only the result is rounded to `dtype`.
Tensor Reduce(std::string_view op, Tree tree, Shape full, const AxisSet& axes, DType dtype,
              const Shape& shape);
Tensor Reduce(std::string_view op, const Tensor& input, const AxisSet& axes, const Shape& shape);

// `op` is Sum or Prod.
Tensor Scan(std::string_view op, const Tensor& input, int axis, bool is_exclusive,
            bool is_reversed);

}  // namespace tensorloom::gpu
