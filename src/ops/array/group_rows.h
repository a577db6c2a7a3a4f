// Finds the equal rows of a tensor, as Unique does.
#pragma once

#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace tensorloom {

// Numbers the rows of `keys` in `groups`, which has an element for each, equal ones alike and in
// order of first appearance. Returns the first row of each group.
std::vector<uint32_t> GroupRows(const Tensor& keys, std::span<uint32_t> groups);

}  // namespace tensorloom
