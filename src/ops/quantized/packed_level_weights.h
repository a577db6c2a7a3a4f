// Keeps 8-bit weights packed, in the weight store.
#pragma once

#include <optional>
#include <vector>

#include "compute/int8/depthwise.h"
#include "compute/int8/packed_levels.h"

namespace tensorloom {

struct PackedLevelWeights final : Object {
  // Equal parts of the matrix's columns.
  std::vector<PackedLevels> groups;
  std::optional<PackedDepthwise> depthwise;
};

// `matrix` is depth by columns, lies in `weights`, and is not empty.
Ref<PackedLevelWeights> PackLevelWeights(const Tensor& weights, const MatrixView<uint8_t>& matrix,
                                         const Levels& levels, size_t groups = 1);

// For weights of shape [1, rows, columns, channels].
Ref<PackedLevelWeights> PackDepthwiseWeights(const Tensor& weights, const Levels& levels);

}  // namespace tensorloom
