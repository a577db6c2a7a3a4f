// The Gaussian error linear unit over rows of floats, in the two ways that graphs spell it.
#pragma once

#include "compute/row.h"

namespace tensorloom {

// x (1 + erf(x / sqrt(2))) / 2. In the negative tail that sum cancels.
void GeluRow(const RowInput* inputs, void* output, size_t size);

// x erfc(-x / sqrt(2)) / 2, which keeps the tail's digits.
void GeluByErfcRow(const RowInput* inputs, void* output, size_t size);

}  // namespace tensorloom
