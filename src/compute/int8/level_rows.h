// The left-hand side of integer products: a matrix, or the patches of images.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/int8/dot.h"
#include "compute/int8/levels.h"
#include "compute/window.h"

namespace tensorloom {

struct LevelRows {
  // Rows one after another.
  static LevelRows Dense(const uint8_t* data, size_t rows, size_t depth, const Levels& levels) {
    return {data, data + rows * depth, rows, levels};
  }

  // Writes `count` rows of `depth` levels as words, one row straight after another. It may write up
  // to kSlack more bytes, and uses `scratch` for count * depth + kSlack bytes.
  void Read(size_t row, size_t count, size_t depth, Words words, uint8_t* scratch,
            uint8_t* to) const;

  static constexpr size_t kSlack = 2 * simd::kBytes;

  const uint8_t* data;
  // Of the memory that may be read.
  const uint8_t* end;
  size_t rows;
  Levels levels;
  // With a window, a row is an output pixel's taps, each of `channels` of a pixel's `pixel_stride`.
  const Window* window = nullptr;
  size_t channels = 0;
  size_t pixel_stride = 0;
};

}  // namespace tensorloom
