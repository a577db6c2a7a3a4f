// Sums, products and pooling of 8-bit tensors, each rounded once to the result's levels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/int8/levels.h"
#include "compute/window.h"

namespace tensorloom {

// One of its steps counts as `factor` steps of the result.
struct ScaledLevels {
  const uint8_t* data;
  Levels levels;
  float factor;
};

// `to` may be the memory of an operand.
void AddLevels(const ScaledLevels& x, const ScaledLevels& y, size_t size, const Levels& levels,
               uint8_t* to);
void MultiplyLevels(const ScaledLevels& x, const ScaledLevels& y, size_t size, const Levels& levels,
                    uint8_t* to);

enum class PoolKind : uint8_t { kMax, kAverage };

// An average's sum must fit 32 bits.
inline constexpr size_t kMaxAveragedLevels = size_t{1} << 23;

// Every window has a pixel of the input.
void PoolLevels(PoolKind kind, const Window& window, size_t channels, const ScaledLevels& input,
                const Levels& levels, uint8_t* to);

}  // namespace tensorloom
