// Operands and a reference epilogue for the tests of products and convolution.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compute/epilogue.h"

namespace tensorloom {

// Whole numbers from -4 to 4: their sums are exact in any order, so results can be compared
// exactly. The vector has no spare capacity, so AddressSanitizer sees a read past its end.
inline std::vector<float> SmallIntegers(size_t count, uint32_t seed) {
  std::vector<float> values(count);
  for (float& value : values) {
    seed = seed * 1664525u + 1013904223u;
    value = static_cast<float>((seed >> 16) % 9) - 4.0f;
  }
  return values;
}

inline constexpr Activation kActivations[] = {Activation::kNone, Activation::kRelu,
                                              Activation::kRelu6, Activation::kLeakyRelu,
                                              Activation::kPrelu};

// An epilogue with every part in use, for a dense result.
struct FullEpilogue {
  FullEpilogue(size_t rows, size_t columns, Activation activation)
      : bias(SmallIntegers(columns, 11)),
        addend(SmallIntegers(rows * columns, 12)),
        slopes(SmallIntegers(columns, 13)),
        epilogue{bias.data(), addend.data(), activation, 0.25f, slopes.data()} {}

  // A bias and a clamp alone take a path of their own.
  void DropAddend() {
    std::ranges::fill(addend, 0.0f);
    epilogue.addend = nullptr;
  }

  std::vector<float> AppliedTo(std::vector<float> sums) const {
    for (size_t i = 0; i < sums.size(); ++i) {
      const size_t column = i % bias.size();
      sums[i] = Activate(sums[i] + bias[column] + addend[i], column);
    }
    return sums;
  }

  float Activate(float x, size_t column) const {
    switch (epilogue.activation) {
      case Activation::kNone:
        return x;
      case Activation::kRelu:
        return std::max(x, 0.0f);
      case Activation::kRelu6:
        return std::clamp(x, 0.0f, 6.0f);
      case Activation::kLeakyRelu:
        return x > 0 ? x : x * epilogue.leak;
      case Activation::kPrelu:
        return x > 0 ? x : x * slopes[column];
    }
    return x;
  }

  std::vector<float> bias;
  std::vector<float> addend;
  std::vector<float> slopes;
  Epilogue epilogue;
};

}  // namespace tensorloom
