// What a product or convolution does to its sums while they are still in registers: add a bias and
// another matrix, apply an activation, and store.
#pragma once

#include <cstddef>

#include "compute/codegen.h"
#include "compute/simd.h"

namespace tensorloom {

enum class Activation { kNone, kRelu, kRelu6, kLeakyRelu, kPrelu };

// result = activation(sum + bias + addend). Columns are a convolution's output channels.
struct Epilogue {
  const float* bias = nullptr;    // One for each column.
  const float* addend = nullptr;  // Laid out as the result; may be the result's own memory.
  Activation activation = Activation::kNone;
  float leak = 0.0f;              // kLeakyRelu's slope below zero.
  const float* slopes = nullptr;  // kPrelu's, one for each column.
};

// A row-major matrix that receives sums through an epilogue.
struct ResultMatrix {
  float* data;
  size_t stride;  // Elements from one row to the next.
  Epilogue epilogue = {};

  // The part of this matrix that starts at `row` and `column`.
  ResultMatrix From(size_t row, size_t column) const;

  // Whether PlainResult can stand in for it.
  bool IsPlain() const {
    return epilogue.bias && !epilogue.addend &&
           (epilogue.activation == Activation::kRelu || epilogue.activation == Activation::kRelu6);
  }

  // Finishes `count` sums of one row.
  void StoreRow(const float* sums, size_t count, size_t row, size_t column) const;

  // Finishes a tile of sums, of which only the first `rows` and `columns` are in the matrix.
  template <size_t kRows, size_t kVectors>
  TENSORLOOM_INLINE void StoreTile(simd::F32x4 (&sums)[kRows][kVectors], size_t row, size_t column,
                                   size_t rows, size_t columns) const {
    constexpr size_t kColumns = kVectors * simd::kLanes;
    if (columns >= kColumns) [[likely]] {
      Finish(
          sums, row, column, rows, [](const float* from) { return simd::Load(from); },
          [](float* to, simd::F32x4 v) { simd::Store(to, v); });
      return;
    }
    float edge[kRows][kColumns];
    ForEach(sums, [&](simd::F32x4& sum, size_t i, size_t j) { simd::Store(&edge[i][j], sum); });
    for (size_t i = 0; i < rows && i < kRows; ++i) {
      StoreRow(edge[i], columns < kColumns ? columns : kColumns, row + i, column);
    }
  }

 private:
  // Calls visit(vector, row, column) for every vector of a tile.
  template <size_t kRows, size_t kVectors, typename Visit>
  static TENSORLOOM_INLINE void ForEach(simd::F32x4 (&sums)[kRows][kVectors], Visit visit) {
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kRows; ++i) {
      TENSORLOOM_UNROLL
      for (size_t j = 0; j < kVectors; ++j) visit(sums[i][j], i, j * simd::kLanes);
    }
  }

  template <size_t kRows, size_t kVectors, typename Load, typename Store>
  TENSORLOOM_INLINE void Finish(simd::F32x4 (&sums)[kRows][kVectors], size_t row, size_t column,
                                size_t rows, Load load, Store store) const {
    using simd::F32x4;
    const size_t step = stride;
    const size_t offset = row * step + column;
    if (epilogue.bias) {
      const float* bias = epilogue.bias + column;
      ForEach(sums, [&](F32x4& sum, size_t, size_t j) { sum += load(bias + j); });
    }
    if (epilogue.addend) {
      const float* addend = epilogue.addend + offset;
      ForEach(sums, [&](F32x4& sum, size_t i, size_t j) {
        if (i == 0 || i < rows) sum += load(addend + i * step + j);
      });
    }
    const Activation activation = epilogue.activation;
    if (activation == Activation::kRelu || activation == Activation::kRelu6) {
      const F32x4 zero = {};
      ForEach(sums, [&](F32x4& sum, size_t, size_t) { sum = simd::FastMax(sum, zero); });
      if (activation == Activation::kRelu6) {
        static constexpr float kSix = 6.0f;
        const F32x4 six = SplatOnce(&kSix);
        ForEach(sums, [&](F32x4& sum, size_t, size_t) { sum = simd::FastMin(sum, six); });
      }
    } else if (activation != Activation::kNone) {
      const F32x4 zero = {};
      F32x4 slopes[1][kVectors];
      ForEach(slopes, [&](F32x4& slope, size_t, size_t j) {
        slope = activation == Activation::kPrelu ? load(epilogue.slopes + column + j)
                                                 : simd::Splat(epilogue.leak);
      });
      ForEach(sums, [&](F32x4& sum, size_t, size_t j) {
        sum = simd::Select(sum > zero, sum, sum * slopes[0][j / simd::kLanes]);
      });
    }
    float* to = data + offset;
    ForEach(sums, [&](F32x4& sum, size_t i, size_t j) {
      if (i == 0 || i < rows) store(to + i * step + j, sum);
    });
  }
};

// The commonest epilogue, a bias and a clamp, for whole tiles and without a branch.
class PlainResult {
 public:
  TENSORLOOM_INLINE PlainResult(const ResultMatrix& result, size_t row)
      : data_(result.data + row * result.stride),
        stride_(result.stride),
        bias_(result.epilogue.bias),
        limit_(simd::Splat(result.epilogue.activation == Activation::kRelu6 ? 6.0f : INFINITY)) {}

  template <size_t kRows, size_t kVectors>
  TENSORLOOM_INLINE void StoreTile(simd::F32x4 (&sums)[kRows][kVectors], size_t row,
                                   size_t column) const {
    simd::F32x4 bias[kVectors];
    TENSORLOOM_UNROLL
    for (size_t j = 0; j < kVectors; ++j) bias[j] = simd::Load(bias_ + column + j * simd::kLanes);
    float* to = data_ + row * stride_ + column;
    TENSORLOOM_UNROLL
    for (size_t i = 0; i < kRows; ++i, to += stride_) {
      KeepOpaque(to);
      TENSORLOOM_UNROLL
      for (size_t j = 0; j < kVectors; ++j) {
        const simd::F32x4 positive = simd::FastMax(sums[i][j] + bias[j], simd::F32x4{});
        simd::Store(to + j * simd::kLanes, simd::FastMin(positive, limit_));
      }
    }
  }

 private:
  float* data_;
  size_t stride_;
  const float* bias_;
  simd::F32x4 limit_;
};

}  // namespace tensorloom
