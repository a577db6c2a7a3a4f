// A matrix in someone else's memory, possibly stored transposed.
#pragma once

#include <cstddef>

namespace tensorloom {

// `rows` and `columns` are the logical ones. `stride` is the number of elements from one stored row
// to the next; when `transposed`, the stored rows are the logical columns.
template <typename T>
struct MatrixView {
  const T* data;
  size_t rows;
  size_t columns;
  size_t stride;
  bool transposed = false;

  static MatrixView Dense(const T* data, size_t rows, size_t columns, bool transposed = false) {
    return {data, rows, columns, transposed ? rows : columns, transposed};
  }

  const T* At(size_t row, size_t column) const {
    return data + (transposed ? column * stride + row : row * stride + column);
  }

  MatrixView Block(size_t row, size_t column, size_t block_rows, size_t block_columns) const {
    return {At(row, column), block_rows, block_columns, stride, transposed};
  }

  bool operator==(const MatrixView& other) const = default;

  MatrixView Transposed() const { return {data, columns, rows, stride, !transposed}; }
};

}  // namespace tensorloom
