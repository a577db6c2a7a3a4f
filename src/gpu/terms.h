// Element-wise terms over operands that broadcast, as one command.
#pragma once

#include "gpu/commands.h"

namespace tensorloom::gpu {

// It has one item for each element of `shape`. `result` need not be allocated until it runs.
Command EncodeTerms(std::span<const Term> terms, std::span<const Tensor> operands,
                    const Shape& shape, Tensor& result);

}  // namespace tensorloom::gpu
