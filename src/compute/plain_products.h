// Products and convolution for the number types that have no microkernel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "compute/convolution.h"
#include "compute/matrix_view.h"
#include "compute/window.h"

namespace tensorloom {

// The type to compute T in: an unsigned integer wraps around where a signed one would overflow.
template <typename T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

// sums += scale * row
template <typename T>
void AddScaled(T scale, const T* row, size_t count, T* sums) {
  for (size_t j = 0; j < count; ++j) sums[j] += scale * row[j];
}

// Writes left * right as a dense matrix. The inner loop always follows the right side's storage.
template <typename T>
void PlainProduct(const MatrixView<T>& left, const MatrixView<T>& right, T* result) {
  std::fill_n(result, left.rows * right.columns, T{});
  for (size_t i = 0; i < left.rows; ++i, result += right.columns) {
    if (right.transposed) {
      for (size_t j = 0; j < right.columns; ++j) {
        T sum = {};
        for (size_t k = 0; k < left.columns; ++k) sum += *left.At(i, k) * *right.At(k, j);
        result[j] = sum;
      }
    } else {
      for (size_t k = 0; k < left.columns; ++k) {
        AddScaled(*left.At(i, k), right.At(k, 0), right.columns, result);
      }
    }
  }
}

// As Convolve, with no epilogue.
template <typename T>
void PlainConvolve(const Window& window, const ChannelGroups& channels, const T* input,
                   const T* filter, T* output) {
  const size_t pixels = window.OutputPixels();
  const size_t outputs = channels.outputs();
  std::fill_n(output, pixels * outputs, T{});
  WindowCursor cursor(window, 0);
  for (size_t pixel = 0; pixel < pixels; ++pixel, cursor.Next(), output += outputs) {
    cursor.ForEachTap([&](size_t tap, size_t input_pixel) {
      const T* x = input + input_pixel * channels.inputs();
      const T* weights = filter + tap * channels.group_inputs * outputs;
      for (size_t first = 0; first < outputs; first += channels.group_outputs) {
        for (size_t k = 0; k < channels.group_inputs; ++k) {
          AddScaled(*x++, weights + k * outputs + first, channels.group_outputs, output + first);
        }
      }
    });
  }
}

}  // namespace tensorloom
