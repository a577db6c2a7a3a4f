// Combines slices of updates into a tensor in place: the core of every scatter op.
#pragma once

#include <span>

#include "framework/attrs.h"
#include "tensor/tensor.h"

namespace tensorloom {

// Adding is "or" for booleans and concatenation for strings.
enum class ScatterMode : uint8_t { kUpdate, kAdd, kSub, kMin, kMax };

// Stands for a row whose update is dropped.
inline constexpr uint32_t kSkippedRow = UINT32_MAX;

// Combines the i-th of `rows.size()` equal slices of `updates` with slice `rows[i]` of `target`, in
// order. The slices must exist.
void ScatterRows(ScatterMode mode, std::span<const uint32_t> rows, const Tensor& updates,
                 Tensor& target);

// Throws unless `updates` can be indices.shape[:-1] + target.shape[indices.shape[-1]:].
void CheckScatterNdShapes(const Shape& target, const Shape& indices, const Shape& updates);

// The row of `target` that each index vector names, for shapes that passed the check above. One out
// of range is an error, or kSkippedRow if the attribute bad_indices_policy says to ignore it.
std::vector<uint32_t> ScatterNdRows(const Shape& target, const Tensor& indices, const Attrs& attrs);

}  // namespace tensorloom
