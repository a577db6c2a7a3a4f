// Runs a row function over tensors that broadcast to one shape.
#pragma once

#include <span>

#include "compute/row.h"
#include "tensor/tensor.h"

namespace tensorloom {

// The inputs' shapes must broadcast to the output's, which may share a buffer with one of them.
void BroadcastRows(RowFunction row, std::span<const Tensor* const> inputs, Tensor& output);

inline void BroadcastRows(RowFunction row, std::initializer_list<const Tensor*> inputs,
                          Tensor& output) {
  BroadcastRows(row, std::span(inputs.begin(), inputs.size()), output);
}

}  // namespace tensorloom
