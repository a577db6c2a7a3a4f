// Softmax along the rows of a matrix.
#pragma once

#include <cstddef>

namespace tensorloom {

enum class SoftmaxForm { kProbabilities, kLogarithms };

// `classes` must be positive. `output` may be `logits`.
void Softmax(SoftmaxForm form, const float* logits, float* output, size_t rows, size_t classes);
void Softmax(SoftmaxForm form, const double* logits, double* output, size_t rows, size_t classes);

}  // namespace tensorloom
